#include "jobs/series_options.h"

#include <cmath>

#include "base/text.h"
#include "history/steps.h"
#include "ops/case.h"

namespace vkb {

SeriesFilter SeriesOptions::filter() const {
  SeriesFilter chosen{.device = common.device == "all" ? "" : common.device, .precision = common.precision()};
  if (is_device_index(common.device)) chosen.device = choose_device(Worker().list_devices(), common.device).key();
  for (const std::string& list : ops) {
    for (const std::string& name : split_outside_brackets(list, ',')) chosen.ops.push_back(name);
  }
  for (const std::string& pattern : cases) {
    for (const std::string& text : expand_ranges(pattern)) chosen.cases.push_back(text);
  }
  if (!cache.empty()) chosen.cache = parse_cache_mode(cache);
  return chosen;
}

std::unique_ptr<Database> SeriesOptions::open_database() const {
  auto database = common.existing_database();
  if (!database) throw no_database(common.database);
  return database;
}

// A bare number under 1 is a fraction, and from 1 on a percentage: nobody means 500% by 5.
double parse_threshold(std::string_view text) {
  if (text.empty()) return kDefaultThreshold;
  const bool percent = text.ends_with('%');
  const auto value = parse_real(text.substr(0, text.size() - (percent ? 1 : 0)));
  if (!value || !std::isfinite(*value) || *value < 0)
    throw input_error("--threshold takes a change such as 5% or 0.05, not '{}'", text);
  if (!percent && *value >= 0.5 && *value < 1)
    throw input_error("--threshold {0} could mean {0}% or {1:g}%; write one of those", text, 100 * *value);
  return percent || *value >= 1 ? *value / 100 : *value;
}

}  // namespace vkb
