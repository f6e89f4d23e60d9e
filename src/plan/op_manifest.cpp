#include "plan/op_manifest.h"

#include <cmath>
#include <sstream>

#include "base/files.h"
#include "base/hash.h"
#include "ops/own_inputs.h"
#include "ops/registry.h"

namespace vkb {
namespace {

using namespace manifest;
using Tensor = OpDefinition::Tensor;

constexpr size_t kMaxSources = 16;
constexpr size_t kMaxResults = 8;
constexpr size_t kMaxKeyValues = 32;
constexpr size_t kMaxSpecialValues = 16;

int64_t whole_number(const toml::node& node) {
  if (integer(node) < 0) fail(node.source(), "a whole number in a case cannot be negative; make the key a real");
  return integer(node);
}

// Cases ignore letter case, so expressions and the reference would never see a capital. What a database holds
// cannot be corrected, and must still load.
std::string choice_word(const toml::node& node, bool on_disk) {
  const std::string word = identifier(text(node), node);
  if (on_disk && word != lower(word))
    fail(node.source(), fmt::format("write {}: words in a case are in lower case", lower(word)));
  return lower(word);
}

CaseKey case_key(const std::string& name, const toml::node& node, bool on_disk) {
  identifier(name, node);
  if (const auto* real = node.as_floating_point()) return {name, **real};
  if (node.is_integer()) return {name, whole_number(node), 0};
  if (node.is_boolean()) return CaseKey::one_of(name, {int64_t{flag(node)}, int64_t{!flag(node)}});
  const toml::array& items =
      as<toml::array>(node, "a number, true, false, a list of whole numbers, or a list of the words to choose from");
  if (items.empty()) fail(node.source(), "the list is empty");
  IntList numbers;
  std::vector<Value> words;
  for (const toml::node& item : items) {
    if (items.front().is_string()) {
      words.emplace_back(choice_word(item, on_disk));
    } else {
      numbers.push_back(whole_number(item));
    }
  }
  return words.empty() ? CaseKey{name, numbers, 0} : CaseKey::one_of(name, words);
}

const Type* element_type(const toml::node& node) {
  const std::string name = lower(text(node));
  if (const Type* type = find_type(name)) return type;
  fail(node.source(), unknown_name("type", name, type_names()));
}

double positive_or_zero(const toml::node& node) {
  const auto value = node.value<double>();
  if (!value || std::isnan(*value) || *value < 0 || *value >= 1)
    fail(node.source(), "expected a number from 0 to below 1");
  return *value;
}

float special_value(const toml::node& node) {
  const auto value = node.value<double>();
  if (!value || std::isnan(*value) || (std::isfinite(*value) && std::isinf(static_cast<float>(*value))))
    fail(node.source(), "expected a number that a float can hold, inf or -inf");
  return static_cast<float>(*value);
}

Tensor tensor(const Record& record) {
  Tensor result;
  record.read("type", result.type, element_type);
  record.read_each("ne", result.ne, expression);
  if (result.ne.empty() || result.ne.size() > 4)
    fail(record.at("ne").source(), "'ne' lists 1 to 4 dimensions, the fastest first");
  return result;
}

// With `is_given`, the op's inputs come from the user, and one that declares no domain stays as it is.
Tensor source(const toml::node& node, bool is_given) {
  const Record record(node, {"type", "ne", "uniform", "normal", "below", "also", "hard"});
  Tensor result = tensor(record);
  record.read("hard", result.gets_hard_inputs, flag);
  const Type& type = *result.type;
  for (const std::string key : {"uniform", "normal", "below", "also"}) {
    const bool fits = key == "uniform" ? !type.is_packed()
                      : key == "below" ? type.is_integer()
                                       : type.kind == Type::Kind::Float;
    if (record.find(key) && !fits)
      fail(record.at(key).source(), fmt::format("a tensor of {} takes no '{}'", type.name, key));
  }
  const toml::node* below = record.find("below");
  const toml::node* pair = record.find("normal") ? record.find("normal") : record.find("uniform");
  if (record.find("uniform") && (below || record.find("normal")))
    fail(node.source(), fmt::format("give 'uniform' or '{}', not both", below ? "below" : "normal"));
  if (pair && list(*pair).size() != 2)
    fail(pair->source(), "expected [low, high] for uniform, or [mean, deviation] for normal");
  if (pair) result.arguments = {expression(list(*pair)[0]), expression(list(*pair)[1])};
  if (below) result.arguments[0] = expression(*below);
  record.read_each("also", result.also, special_value);
  if (result.also.size() > kMaxSpecialValues)
    fail(record.at("also").source(), fmt::format("'also' lists up to {} values", kMaxSpecialValues));
  using Distribution = Tensor::Distribution;
  result.distribution = below                          ? Distribution::Below
                        : record.find("normal")        ? Distribution::Normal
                        : pair || !result.also.empty() ? Distribution::Uniform
                        : is_given                     ? Distribution::Given
                        : type.is_integer()            ? Distribution::Whole
                                                       : Distribution::Uniform;
  return result;
}

Tensor result_tensor(const toml::node& node) {
  const Record record(node, {"type", "ne", "within"});
  Tensor result = tensor(record);
  if (result.type->is_packed())
    fail(record.at("type").source(), "a result holds floats or integers; for blocks, give their bytes as u8");
  // Rounding to fp16 alone comes close to the usual bounds.
  if (result.type == &kF16) result.tolerance = {1e-6, 2e-3};
  if (result.type == &kF64) result.tolerance = {1e-22, 1e-10};
  if (const toml::node* within = record.find("within")) {
    if (!result.type->is_integer())
      fail(within->source(), "'within' is for integers; floats have the op's 'tolerance'");
    if (integer(*within) < 0 || integer(*within) > 1 << 24) fail(within->source(), "expected 0 to 2^24");
    result.within = static_cast<float>(integer(*within));
  }
  return result;
}

class OpReader {
 public:
  OpReader(std::string key, Sources& sources, const FileReader& read)
      : key_(std::move(key)), sources_(sources), read_(read) {}

  OpDefinition read(const toml::node& node) && {
    std::vector<std::string> keys{"name",      "keys",  "constraints", "cases",  "sources",
                                  "tolerance", "bytes", "flops",       "inputs", "reference"};
    for (size_t i = 0; i < kMaxResults; ++i) keys.push_back(result_name(i));
    const Record record(node, keys);
    op_.name = own_op_name(identifier(text(record.at("name")), record.at("name")));
    read_keys(record.at("keys"));
    record.read_each("constraints", op_.constraints, expression);
    record.read_each("sources", op_.sources,
                     [&](const toml::node& item) { return source(item, record.find("inputs")); });
    if (op_.sources.empty() || op_.sources.size() > kMaxSources) {
      fail(record.at("sources").source(), fmt::format("an op has 1 to {} sources", kMaxSources));
    }
    read_results(record);
    record.read("bytes", op_.bytes, expression);
    record.read("flops", op_.flops, expression);
    record.read_each("cases", op_.cases, [&](const toml::node& item) { return case_text(text(item), item); });
    if (const toml::node* reference = record.find("reference")) read_reference(*reference);
    if (const toml::node* inputs = record.find("inputs")) read_inputs(*inputs);
    if (op_.cases.empty()) op_.cases.push_back(spoken_name(op_.name));
    // Now, so that a misspelt name does not wait for the end of a run.
    const OwnOp trial(op_);
    const Case first(op_.name, op_.keys, split_case(op_.cases.front()));
    trial.cost(first);
    for (const Tensor& source : op_.sources) {
      if (source.type->is_integer()) integer_range(source, first.scope());
    }

    std::ostringstream canonical;
    canonical << toml::json_formatter(node);
    op_.hash = hasher_.add(canonical.str()).hex();
    return std::move(op_);
  }

 private:
  void read_keys(const toml::node& node) {
    size_t values = 0;
    for (const auto& [name, value] : entries(&node)) {
      const auto* numbers =
          std::get_if<IntList>(&op_.keys.emplace_back(case_key(name, *value, sources_.on_disk)).fallback);
      values += numbers ? numbers->size() : 1;
    }
    if (values > kMaxKeyValues) fail(node.source(), fmt::format("the keys may hold {} values in all", kMaxKeyValues));
  }

  // Takes a whole case string, or only what stands between its brackets.
  std::string case_text(const std::string& given, const toml::node& node) const {
    const bool is_whole = given.find('(') != std::string::npos || lower(given) == lower(spoken_name(op_.name));
    const std::string whole = !is_whole ? spoken_name(op_.name) + "(" + given + ")" : given;
    return at_node(node, [&] { return Case(op_.name, op_.keys, split_case(whole)).text(); });
  }

  void read_results(const Record& record) {
    for (size_t i = 0; i < kMaxResults; ++i) {
      if (i > 0 && !record.find(result_name(i))) continue;
      if (i != op_.results.size())
        fail(record.at(result_name(i)).source(), fmt::format("there is no {}", result_name(op_.results.size())));
      Tolerance& tolerance = op_.results.emplace_back(result_tensor(record.at(result_name(i)))).tolerance;
      if (!record.find("tolerance")) continue;
      const Record bounds(record.at("tolerance"), {"nmse", "element"});
      bounds.read("nmse", tolerance.nmse, positive_or_zero);
      bounds.read("element", tolerance.element, positive_or_zero);
    }
  }

  void read_reference(const toml::node& node) {
    const Record record(node, {"command", "folders", "inbox"});
    if (entries(&node).size() != 1) fail(node.source(), "expected either 'command' or 'folders'");
    if (const toml::node* words = record.find("command")) op_.command = command(*words);
    // A database must not choose where files are written.
    if (const toml::node* inbox = record.find("inbox"))
      op_.inbox = sources_.on_disk ? std::filesystem::absolute(sources_.folder / relative_key(key_, text(*inbox))) : "";
    op_.samples_have_results = record.find("folders") != nullptr;
    if (op_.samples_have_results) read_samples(record.at("folders"));
  }

  void read_inputs(const toml::node& node) {
    const Record record(node, {"command", "folders"});
    if (entries(&node).size() != 1) fail(node.source(), "expected either 'command' or 'folders'");
    if (op_.samples_have_results) fail(node.source(), "the reference's folders hold the inputs already");
    if (const toml::node* words = record.find("command")) op_.generator = command(*words);
    if (const toml::node* folders = record.find("folders")) read_samples(*folders);
  }

  UserCommand command(const toml::node& words) {
    UserCommand result = read_command(words, key_, sources_, read_);
    for (const std::string& word : result.words) {
      if (result.files.contains(word)) hasher_.add(result.files.at(word));
    }
    return result;
  }

  void read_samples(const toml::node& folders) {
    if (list(folders).empty()) fail(folders.source(), "the list is empty");
    for (const toml::node& folder : list(folders)) add_sample(folder);
    if (!op_.cases.empty()) return;
    for (const OpDefinition::Sample& sample : op_.samples) op_.cases.push_back(sample.case_text);
  }

  // The tensors are too large for a database, so it keeps their digest and place instead.
  void add_sample(const toml::node& node) {
    const std::string key = relative_key(key_, text(node));
    const std::string case_key = relative_key(key_, text(node) + "/case.txt");
    const std::string given = at_node(node, [&] { return decode_saved_text(read_(case_key), case_key); });
    sources_.files[case_key] = given;
    const auto note_of_folder = [&] {
      const auto folder = std::filesystem::absolute(sources_.folder / key).lexically_normal();
      return sample_digest(op_, folder) + " " + folder.string();
    };
    const std::string note = at_node(node, [&] { return sources_.on_disk ? note_of_folder() : read_(key); });
    sources_.files[key] = note;
    const size_t space = note.find(' ');
    op_.samples.push_back({case_text(std::string(trim(given)), node), note.substr(space + 1), note.substr(0, space)});
    hasher_.add(op_.samples.back().case_text).add(op_.samples.back().digest);
  }

  std::string key_;
  Sources& sources_;
  const FileReader& read_;
  OpDefinition op_;
  Hasher hasher_;
};

}  // namespace

UserCommand read_command(const toml::node& words, const std::string& key, Sources& sources, const FileReader& read) {
  if (list(words).empty()) fail(words.source(), "the list is empty");
  UserCommand command{{}, std::filesystem::absolute(sources.folder / key).parent_path(), {}, sources.on_disk};
  for (const toml::node& item : list(words)) {
    const std::string& word = command.words.emplace_back(text(item));
    const bool is_interpreter =
        command.words.size() == 1 && list(words).size() > 1 && std::filesystem::path(word).is_absolute();
    if (word.starts_with('<') || word.starts_with('$') || is_interpreter) continue;
    try {
      const std::string content = read(relative_key(key, word));
      command.files[word] = sources.files[relative_key(key, word)] = content;
    } catch (const Error&) {
      continue;
    }
  }
  return command;
}

OpDefinition read_op_definition(const toml::node& node, const std::string& key, Sources& sources,
                                const FileReader& read) {
  return OpReader(key, sources, read).read(node);
}

}  // namespace vkb
