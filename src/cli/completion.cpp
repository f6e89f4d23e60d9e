#include "cli/completion.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "jobs/kernel_options.h"
#include "ops/registry.h"
#include "search/strategy.h"

namespace vkb {
namespace {

using Words = std::vector<std::string>;

Words keys_of(const auto& map) {
  Words keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

bool is_start_of_a_path(const std::string& typed) {
  std::error_code ignored;
  return !typed.empty() && std::ranges::any_of(std::filesystem::directory_iterator(".", ignored), [&](auto& entry) {
    return entry.path().filename().string().starts_with(typed) &&
           (entry.is_directory(ignored) || entry.path().extension() == ".toml");
  });
}

Words values_of(const std::string& option, const std::string& hint, const std::string& typed) {
  if (option == "--suite") return suite_names();
  if (option == "--strategy") return strategy_names();
  // A folder or manifest that starts with what was typed is left to the shell.
  if (option == "--kernel") return is_start_of_a_path(typed) ? Words{} : kernel_choices();
  Words values;
  if (option == "--op") {
    for (const Op* op : all_ops()) values.push_back(op->name());
  } else if (hint == lower(hint)) {
    values = split_outside_brackets(hint, '|');
  }
  return values;
}

Words candidates(const Grammar& grammar, std::span<const std::string> words) {
  const std::string& typed = words.back();
  if (words.size() == 1) return typed.starts_with('-') ? Words{"--help", "--version"} : keys_of(grammar);
  const auto command = grammar.find(words.front());
  if (command == grammar.end() || std::ranges::count(words.first(words.size() - 1), "--") > 0) return {};
  const auto option = command->second.find(words[words.size() - 2]);
  if (option == command->second.end() || option->second.empty())
    return typed.starts_with('-') ? keys_of(command->second) : Words{};
  Words values = values_of(option->first, option->second, typed);
  for (std::string& value : values) value.insert(0, typed.substr(0, typed.rfind(',') + 1));
  return values;
}

}  // namespace

std::vector<std::string> completions(const Grammar& grammar, std::span<const std::string> words) {
  if (words.empty()) return {};
  // --op=X comes as one word from zsh and fish, and as three from bash.
  Words plain(words.begin(), words.end());
  std::string option;
  if (const std::string& last = words.back(); last.starts_with("--") && last.find('=') != std::string::npos) {
    option = last.substr(0, last.find('=') + 1);
    plain.back() = last.substr(0, option.size() - 1);
    plain.push_back(last.substr(option.size()));
  } else if (last == "=") {
    plain.back().clear();
  } else {
    std::erase(plain, "=");
  }
  Words found;
  for (const std::string& word : candidates(grammar, plain)) {
    if (lower(word).starts_with(lower(plain.back()))) found.push_back(option + word);
  }
  return found;
}

}  // namespace vkb
