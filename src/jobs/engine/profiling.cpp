#include "jobs/engine/profiling.h"

#include <fstream>

#include "base/json.h"
#include "jobs/tuning/console.h"
#include "ops/registry.h"

namespace vkb {
namespace {

ProfileRow row_from(const Json& listed, const SeenDevice& device) {
  ProfileRow row{
      device, listed.at("name"), listed.at("case"), listed.at("groups"), listed.at("calls"), listed.at("median_us")};
  if (row.case_text.empty()) return row;
  row.precision = parse_precision(listed.at("precision").get<std::string>());
  row.tokens = listed.at("tokens");
  row.varies = listed.at("varies");
  try {
    row.shape = parse_case(row.case_text);
    if (const std::string fused = listed.at("fused"); !fused.empty()) row.fused = parse_case(fused);
  } catch (const Error&) {
    // The engine's own shader can be tuned without an op.
    return row;
  }
  return row;
}

}  // namespace

SeenDevice device_in(const Json& report) {
  const Json& device = report.at("device");
  return {device.at("name"), device.at("vendor_id"), device.at("device_id")};
}

bool is_seen_as(const DeviceInfo& device, const SeenDevice& seen) {
  return seen == SeenDevice{device.name, device.property("vendor_id"), device.property("device_id")};
}

Profile read_profile(const Visit& visit) {
  Profile profile;
  // Several processes or devices may run the same op.
  std::map<std::string, size_t> ops;
  for (const auto& path : visit.reports()) {
    const Json report = Json::parse(read_file(path));
    profile.untimed += report.at("untimed").get<uint64_t>();
    for (const Json& listed : report.at("rows")) {
      ProfileRow row = row_from(listed, device_in(report));
      const auto [known, is_new] =
          ops.emplace(fmt::format("{} {} {}", row.device.name, row.name, row.case_text), profile.rows.size());
      if (is_new || row.case_text.empty()) {
        profile.rows.push_back(std::move(row));
        continue;
      }
      ProfileRow& joined = profile.rows[known->second];
      joined.median_us = (joined.time_us() + row.time_us()) / static_cast<double>(joined.calls + row.calls);
      joined.calls += row.calls;
    }
  }
  std::ranges::stable_sort(profile.rows, std::greater(), &ProfileRow::time_us);
  return profile;
}

std::string read_trace(const Visit& visit) {
  std::string events;
  size_t process = 0;
  for (std::filesystem::path path : visit.reports()) {
    const Json report = Json::parse(read_file(path));
    events +=
        to_json_text(
            {{"ph", "M"}, {"name", "process_name"}, {"pid", ++process}, {"args", {{"name", device_in(report).name}}}}) +
        ",\n";
    std::map<size_t, std::string> fields;
    for (const Json& row : report.at("rows"))
      fields[row.at("index")] = fmt::format(R"("name":{},"args":{})", to_json_text(row.at("name")),
                                            to_json_text({{"case", row.at("case")}, {"groups", row.at("groups")}}));
    std::ifstream lines(path.replace_extension(".trace"));
    size_t index = 0;
    size_t family = 0;
    for (double start_us = 0, time_us = 0; lines >> index >> family >> start_us >> time_us;) {
      if (fields.contains(index))
        events += fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},{}}},)"
                              "\n",
                              process, family + 1, start_us, time_us, fields.at(index));
    }
    if (report.at("untraced") > 0)
      print_note(fmt::format("The trace is full, and leaves out the last {} dispatches",
                             report.at("untraced").get<uint64_t>()));
  }
  return "{\"traceEvents\": [\n" + events.substr(0, events.rfind(',')) + "\n]}\n";
}

std::string why_empty(const Visit& visit, const std::string& program) {
  if (!visit.failure().empty()) return visit.failure();
  return fmt::format("{} {}", program,
                     visit.reports().empty() ? "opened no Vulkan device" : "ran no compute shader that could be timed");
}

}  // namespace vkb
