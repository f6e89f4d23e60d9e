#include "output/workload_text.h"

#include "base/json.h"

namespace vkb {
namespace {

Json with_usage(Json entry, const Usage& usage, double total_us) {
  const bool timed = usage.time_us > 0;
  entry.update({{"count", usage.count},
                {"time_us", timed ? Json(usage.time_us) : Json()},
                {"share", timed ? Json(usage.time_us / total_us) : Json()},
                {"file", usage.file},
                {"line", usage.line > 0 ? Json(usage.line) : Json()}});
  return entry;
}

Json saving_json(const Saving& saving) {
  if (saving.count == 0) return {};
  return {{"count", saving.count},
          {"before_us", saving.before_us},
          {"after_us", saving.after_us},
          {"saved_us", saving.saved_us()}};
}

}  // namespace

Json with_workload(Json document, const Workload& workload, const std::optional<Savings>& savings) {
  if (workload.sources().empty()) return document;
  const Usage total = workload.total();
  Json json{{"sources", Json::array()},  {"cases", Json::array()},
            {"left_out", Json::array()}, {"notes", workload.notes()},
            {"count", total.count},      {"time_us", total.time_us > 0 ? Json(total.time_us) : Json()}};
  for (const Workload::Source& source : workload.sources()) {
    json["sources"].push_back({{"file", source.file},
                               {"format", source.format},
                               {"device", source.device.empty() ? Json() : Json(source.device)}});
  }
  const std::vector<double> weights = workload.weights();
  for (size_t i = 0; i < weights.size(); ++i) {
    const Workload::Item& item = workload.items()[i];
    for (const auto& [precision, usage] : item.uses) {
      json["cases"].push_back(with_usage({{"case", item.shape.text()},
                                          {"precision", precision ? Json(name_of(*precision)) : Json()},
                                          {"weight", weights[i]}},
                                         usage, total.time_us));
    }
  }
  for (const auto& [gap, usage] : workload.left_out()) {
    json["left_out"].push_back(
        with_usage({{"op", gap.op}, {"kind", name_of(gap.kind)}, {"reason", gap.reason}}, usage, total.time_us));
  }
  if (savings) {
    json["against_baseline"] = saving_json(savings->against_baseline);
    json["against_files"] = saving_json(savings->against_files);
  }
  document["workload"] = std::move(json);
  return document;
}

}  // namespace vkb
