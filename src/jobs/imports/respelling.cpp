#include "jobs/imports/respelling.h"

#include <algorithm>

#include "base/text.h"

namespace vkb {
namespace {

using Settings = std::map<std::string, std::string>;

Settings settings_in(const std::string& text) {
  Settings settings{{"", text.substr(0, text.find('('))}};
  if (!text.ends_with(')')) return settings;
  const size_t begin = text.find('(') + 1;
  for (const std::string& setting : split_outside_brackets(text.substr(begin, text.size() - begin - 1), ',')) {
    const size_t equals = std::min(setting.find('='), setting.size());
    settings.try_emplace(setting.substr(0, equals), setting.substr(equals));
  }
  return settings;
}

bool looks_like_default(const std::string& value) {
  return value == "=0" || value == "=1" || value == "=def" || value == "=[0,1,2,3]" ||
         (value.starts_with("=[") && value.find_first_not_of("=[1,]") == std::string::npos);
}

// How many keys that only one has are not 0. Nothing if they are two cases.
std::optional<size_t> doubts(const Settings& one, const Settings& other) {
  size_t count = 0;
  for (const auto& [own, others] : {std::pair(&one, &other), {&other, &one}}) {
    for (const auto& [key, value] : *own) {
      const auto found = others->find(key);
      if (found == others->end() ? !looks_like_default(value) : found->second != value) return std::nullopt;
      count += found == others->end() && value != "=0" ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

Snapshot respelt(Snapshot points, const std::set<std::string>& known) {
  std::map<std::string, Settings> unpaired;
  std::set<std::string> present;
  for (const auto& [key, point] : points) {
    present.insert(key.case_text);
    if (!known.contains(key.case_text)) unpaired[key.case_text] = settings_in(key.case_text);
  }
  std::map<std::string, std::string> spellings;
  for (const std::string& text : known) {
    if (present.contains(text) || unpaired.empty()) continue;
    const Settings settings = settings_in(text);
    std::optional<std::pair<size_t, std::string>> best;
    for (const auto& [other, its_settings] : unpaired) {
      if (const auto count = doubts(settings, its_settings); count && (!best || *count < best->first))
        best = {*count, other};
    }
    if (!best) continue;
    spellings[best->second] = text;
    unpaired.erase(best->second);
  }
  Snapshot result;
  for (auto& [old_key, point] : points) {
    SeriesKey key = old_key;
    if (spellings.contains(key.case_text)) key.case_text = spellings.at(key.case_text);
    result[key] = std::move(point);
  }
  return result;
}

}  // namespace vkb
