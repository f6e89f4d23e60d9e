#include "base/choose_device.h"
#include "base/json.h"
#include "base/version.h"
#include "ops/registry.h"
#include "output/exports.h"
#include "output/results_json.h"

namespace vkb {
namespace {

bool is_built_in(const Measured& variant) {
  return std::ranges::count(builtin_kernels(), variant.kernel->name, &Kernel::name) > 0 &&
         variant.kernel->sources.manifest.starts_with("configs/");
}

Json variant_feedback(const Question& question, const Measured& variant) {
  Json json = variant_json(variant);
  json.update({{"case", question.shape.text()}, {"cache", name_of(question.cache)}});
  return json;
}

}  // namespace

std::string feedback_export(Database& database, const std::string& device_wish) {
  Json devices = Json::array();
  for (const DeviceInfo& device : database.devices()) {
    if (keys_matching({device.key()}, device_wish).empty()) continue;
    database.select(device);
    Json& entry = devices.emplace_back(
        Json{{"device", device_json(device)}, {"winners", Json::array()}, {"failures", Json::array()}});
    std::set<std::string> failures;
    for (const std::string& text : database.measured_cases()) {
      const auto is_its_op = [&](const Op* op) { return text.starts_with(op->name() + "("); };
      if (std::ranges::none_of(all_ops(), is_its_op)) continue;
      for (const CacheMode cache : {CacheMode::Warm, CacheMode::Cold}) {
        const Question question{parse_case(text), cache};
        const std::vector<Measured> known = database.known(question, Builds::Any);
        // The baseline is timed beside a user's kernel too, whose shapes are the user's own.
        const auto shows_choice = [](const Measured& variant) {
          return is_built_in(variant) && !variant.kernel->baseline;
        };
        if (!std::ranges::all_of(known, is_built_in) && std::ranges::none_of(known, shows_choice)) continue;
        for (const Precision precision : kPrecisions) {
          const auto choice = database.best(question, precision);
          if (choice && choice->winner.precision == precision && is_built_in(choice->winner))
            entry["winners"].push_back(variant_feedback(question, choice->winner));
        }
        for (const Measured& variant : known) {
          const bool failed = !variant.outcome.ok() && variant.outcome.status != Status::Skipped;
          if (failed && is_built_in(variant) && failures.insert(text + variant.label()).second)
            entry["failures"].push_back(variant_feedback(question, variant));
        }
      }
    }
  }
  if (devices.empty()) throw check_error("no such device has results; `vkbench run --all` makes some");
  return json_document({{"vkbench", version()}, {"devices", devices}});
}

}  // namespace vkb
