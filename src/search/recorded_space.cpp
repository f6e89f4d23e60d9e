#include "search/recorded_space.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace vkb {
namespace {

using Json = nlohmann::json;

// Null if there is no such member, so that a missing field and one of the wrong type take the same path.
const Json& member(const Json& object, const char* name) {
  static const Json kMissing;
  const auto found = object.find(name);
  return found == object.end() ? kMissing : *found;
}

RecordedValue to_value(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number()) return value.get<double>();
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::vector<RecordedValue> to_values(const Json& object, const RecordedSpace& space, const std::string& where) {
  std::vector<RecordedValue> values;
  for (const std::string& parameter : space.parameters) {
    if (!object.contains(parameter)) throw input_error("{} has no value for the parameter '{}'", where, parameter);
    values.push_back(to_value(object[parameter]));
  }
  return values;
}

// A word in place of a time names a failure. A quoted number is refused rather than taken for one.
std::optional<double> to_time(const Json& time, const std::string& where) {
  if (time == 0) return 0;
  if (time.is_null()) return std::nullopt;
  if (time.is_string() && !parse_real(trim(time.get_ref<const std::string&>()))) return std::nullopt;
  if (time.is_number() && time.get<double>() > 0) return time.get<double>();
  throw input_error("{} has the time {:.40}; expected a positive number or the name of a failure", where, time.dump());
}

RecordedSpace read_kernel_tuner_cache(const Json& document) {
  RecordedSpace space;
  if (const Json& name = member(document, "kernel_name"); name.is_string()) space.name = name.get<std::string>();
  const Json& keys = member(document, "tune_params_keys");
  if (!keys.is_array() || !std::all_of(keys.begin(), keys.end(), [](const Json& key) { return key.is_string(); })) {
    throw input_error("'tune_params_keys' must be a list of parameter names");
  }
  space.parameters = keys.get<std::vector<std::string>>();
  const Json& cache = member(document, "cache");
  if (!cache.is_object()) throw input_error("'cache' must be an object with one entry for each configuration");
  for (const auto& item : cache.items()) {
    const Json& entry = item.value();
    const std::string where = fmt::format("the entry \"{}\"", item.key());
    space.configurations.push_back({to_values(entry, space, where), entry.contains("__error__")
                                                                        ? std::nullopt
                                                                        : to_time(member(entry, "time"), where)});
  }
  return space;
}

std::optional<double> mean_time(const Json& times, const std::string& where) {
  if (!times.is_array()) return to_time(times, where);
  double sum = 0;
  for (const Json& sample : times) {
    const auto time = to_time(sample, where);
    if (!time || *time == 0) return time;
    sum += *time;
  }
  return times.empty() ? std::nullopt : std::optional(sum / static_cast<double>(times.size()));
}

std::optional<double> t4_time(const Json& result, const std::string& where) {
  const Json& invalidity = member(result, "invalidity");
  if (!invalidity.is_string()) throw input_error("{} has no 'invalidity'", where);
  const std::vector<std::string> known{"correct", "timeout", "compile", "runtime", "correctness", "constraints"};
  if (const auto word = invalidity.get<std::string>(); std::ranges::find(known, word) == known.end()) {
    throw input_error("{}: {}", where, unknown_name("invalidity", word, known));
  }
  const Json& correctness = member(result, "correctness");
  if (invalidity != "correct" || correctness == 0 || correctness == false) return std::nullopt;
  for (const Json& measurement : member(result, "measurements")) {
    if (member(measurement, "name") == "time") return mean_time(member(measurement, "value"), where);
  }
  const Json& runtimes = member(member(result, "times"), "runtimes");
  if (runtimes.empty()) throw input_error("{} is correct but has no measurement named 'time' and no 'runtimes'", where);
  return mean_time(runtimes, where);
}

RecordedSpace read_t4_results(const Json& results) {
  if (!results.is_array()) throw input_error("'results' must be a list");
  RecordedSpace space;
  for (const Json& result : results) {
    const std::string where = fmt::format("result {}", space.configurations.size() + 1);
    const Json& configuration = member(result, "configuration");
    if (!configuration.is_object()) throw input_error("{} has no 'configuration'", where);
    if (space.configurations.empty()) {
      for (const auto& item : configuration.items()) space.parameters.push_back(item.key());
    }
    if (configuration.size() > space.parameters.size())
      throw input_error("{} has more parameters than result 1", where);
    space.configurations.push_back({to_values(configuration, space, where), t4_time(result, where)});
  }
  return space;
}

// Python writes NaN and Infinity, which JSON lacks. Like 0, they are no time.
void zero_non_finite_numbers(std::string& text) {
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (text[at] == '\\') ++at;
    for (const std::string_view word : {"NaN", "Infinity"}) {
      if (in_string || at >= text.size() || text[at] != word[0] || text.compare(at, word.size(), word) != 0) continue;
      text.replace(at, word.size(), word.size(), ' ')[at] = '0';
    }
  }
}

Json parse(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw input_error("not valid JSON: {:.200}", message.substr(message.find(' ') + 1));
  }
}

RecordedSpace read_space(std::string text) {
  if (trim(text).empty()) throw input_error("the file is empty");
  zero_non_finite_numbers(text);
  const bool was_cut_off = close_cut_off_json(text);
  const Json document = parse(text);
  if (document.contains("cache")) return read_kernel_tuner_cache(document);
  // Only a cache is written entry by entry. Any other file that ends early is damaged.
  if (was_cut_off) throw input_error("the file is cut off, and is not a Kernel Tuner cache with a complete entry");
  if (document.contains("results")) return read_t4_results(document["results"]);
  throw input_error("neither a Kernel Tuner cache (no 'cache') nor T4 results (no 'results')");
}

}  // namespace

Recording read_recording(const std::filesystem::path& path, uint64_t max_bytes) {
  std::string text = read_file(path, max_bytes);
  try {
    Recording recording;
    RecordedSpace& space = recording.emplace_back(read_space(gunzip_if_gzipped(std::move(text), max_bytes)));
    if (space.name.empty()) space.name = path.filename().string();
    for (RecordedConfiguration& configuration : space.configurations) {
      if (configuration.time != 0) continue;
      configuration.time.reset();
      ++space.untimed;
    }
    if (std::ranges::none_of(space.configurations, [](const auto& entry) { return entry.time.has_value(); })) {
      throw input_error("none of its {} configurations has a time", space.configurations.size());
    }
    return recording;
  } catch (const Error& error) {
    throw input_error("{}: {}", path.string(), error.what());
  }
}

}  // namespace vkb
