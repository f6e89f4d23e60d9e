#include "search/recorded_space.h"

#include "base/statistics.h"

namespace vkb {

Recording stored_spaces(Database& database, const Question& question, Precision precision) {
  std::map<std::string, std::vector<Measured>> by_kernel;
  for (const Measured& variant : database.screened(question)) {
    if (variant.precision != precision) continue;
    std::vector<Measured>& variants = by_kernel[variant.kernel->name];
    if (!variants.empty() && variants.back().kernel->source_hash != variant.kernel->source_hash) variants.clear();
    variants.push_back(variant);
  }
  Recording recording;
  for (const auto& [name, variants] : by_kernel) {
    RecordedSpace& space = recording.emplace_back(RecordedSpace{name, {}, {}});
    for (const Parameter& parameter : variants.front().kernel->parameters) space.parameters.push_back(parameter.name);
    for (const Measured& variant : variants) {
      RecordedConfiguration& configuration = space.configurations.emplace_back();
      for (const Parameter& parameter : variant.kernel->parameters) {
        const auto given = variant.config.find(parameter.name);
        const Value& value = given == variant.config.end() ? parameter.values.front() : given->second;
        const auto* number = std::get_if<int64_t>(&value);
        configuration.values.push_back(number ? RecordedValue(*number) : RecordedValue(to_text(value)));
      }
      if (variant.outcome.ok()) configuration.time = median(variant.outcome.samples_us);
    }
  }
  return recording;
}

}  // namespace vkb
