#include "jobs/series_options.h"

#include <algorithm>

#include "base/text.h"
#include "jobs/tables/renewal.h"
#include "jobs/tuning/console.h"
#include "plan/translation.h"

namespace vkb {
namespace {

TableRequest request_for(const SeriesFilter& filter, Database& database) {
  TableRequest request{filter.cache.value_or(CacheMode::Warm), filter.precision};
  std::set<SeriesKey> keys;
  size_t cold = 0;
  for (const DeviceInfo& device : TableRows(database).drivers()) {
    database.select(device);
    cold += TableRows(database).chosen_cases(CacheMode::Cold).size();
    for (const std::string& text : TableRows(database).chosen_cases(request.cache)) keys.insert({device.key(), text});
    for (const lookup::EngineConstants& constants : TableRows(database).engine_constants())
      keys.insert({device.key(), constants.case_text});
  }
  if (!filter.cache && cold > 0)
    print_note(fmt::format("Leaving out {} tuned with a cold cache, as `tune` does; --cache cold exports those",
                           counted(cold, "case")));
  if (keys.empty())
    throw check_error("no winner with a {} cache is stored; `vkbench run` finds some", name_of(request.cache));
  std::set<std::string> devices;
  std::set<std::string> cases;
  for (const SeriesKey& key : SeriesFilter{filter.device, filter.ops, filter.cases}.select(keys)) {
    devices.insert(key.device_key);
    cases.insert(key.case_text);
  }
  // Otherwise also those with nothing but failures, which veto what other tables offer.
  if (!filter.device.empty())
    request.wants_device = [devices](const DeviceInfo& device) { return devices.contains(device.key()); };
  request.wants_case = [cases](const std::string& text) { return cases.contains(text); };
  return request;
}

}  // namespace

lookup::Contents TableOptions::contents(const SeriesOptions& series, Database& database) const {
  TableRequest request = request_for(series.filter(), database);
  const Renewal renewal{"export",
                        {.timeout_seconds = series.common.timeout_seconds()},
                        console_progress(std::make_shared<std::string>())};
  for (const DeviceInfo& device : stored_only ? std::vector<DeviceInfo>{} : local_devices())
    renew_winners(database, request, device, renewal);
  request.note = print_note;
  lookup::Contents table = assemble_table(database, request);
  for (const lookup::Section& section : table.sections) {
    if (section.families.empty()) continue;
    size_t entries = 0;
    size_t ranges = 0;
    double worst = 1;
    for (const lookup::Family& family : section.families) {
      for (const lookup::Entry& entry : family.entries) {
        ++entries;
        ranges +=
            std::ranges::any_of(entry.spans, [](const lookup::Span& span) { return span.low < span.high; }) ? 1 : 0;
        worst = std::max(worst, entry.worst_slowdown);
      }
    }
    const bool is_default = section.audience.kind != lookup::Audience::Kind::Device;
    std::string remarks;
    if (is_default) remarks = fmt::format("; at worst {:.2f} times a measured device's best", worst);
    if (ranges == 0)
      remarks += fmt::format("; `run --ranges` with this database on {} verifies them",
                             is_default ? "one of the devices" : "that device");
    print_note(fmt::format("{}: {}, {} with a range of shapes{}", audience_title(section.audience),
                           counted(entries, "entry", "entries"), ranges, remarks));
  }
  const auto has_constants = [](const lookup::Section& section) { return !section.constants.empty(); };
  if (table.recipes.empty() && std::ranges::none_of(table.sections, has_constants))
    throw check_error("no stored winner can go into a table");
  return table;
}

}  // namespace vkb
