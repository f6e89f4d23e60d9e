#include "history/subjects.h"

#include <fmt/format.h>

#include "ops/registry.h"

namespace vkb {

Subjects::Subjects(Database& database, const DeviceInfo& device, CacheMode cache, std::optional<Precision> precision)
    : database_(database), device_(device), cache_(cache), precision_(precision) {
  database.current_kernels();
  tuned_ = History(database).last_winners();
  std::erase_if(tuned_, [&](const auto& entry) {
    const SeriesKey& key = entry.first;
    return key.device_key != device.key() || key.cache != cache ||
           !serves(key.precision, precision.value_or(key.precision));
  });
}

std::vector<Case> Subjects::tuned_cases() const {
  std::vector<Case> cases;
  for (const auto& [key, point] : tuned_) {
    if (cases.empty() || cases.back().text() != key.case_text) cases.push_back(parse_case(key.case_text));
  }
  return cases;
}

Measured Subjects::configured(const Case& shape, const KernelPtr& kernel, const Overrides& overrides,
                              std::optional<Precision> precision) {
  const Variants variants(kernel, shape, device_, overrides);
  Measured variant{kernel, variants.default_config()};
  if (const auto reason = variants.rejection(variant.config)) {
    variant.outcome = {Status::Skipped, *reason};
    return variant;
  }
  variant.precision = variants.precision(variant.config);
  if (!serves(variant.precision, precision.value_or(variant.precision)))
    variant.outcome = {Status::Skipped, "it is of class f16, and f32 is asked for"};
  // A race that stays hidden today is still there.
  for (const Measured& earlier : database_.known({shape, cache_})) {
    if (earlier.is(variant) && earlier.outcome.status == Status::Wrong) variant.outcome = earlier.outcome;
  }
  return variant;
}

Measured Subjects::renewed(const Case& shape, const Measured& stored, Precision precision,
                           const std::vector<KernelPtr>& current) {
  for (const KernelPtr& today : current) {
    if (today->name != stored.kernel->name || today->op != stored.kernel->op) continue;
    if (today->source_hash == stored.kernel->source_hash) break;
    Overrides kept;
    for (const auto& [name, value] : stored.config) kept[name] = {value};
    return configured(shape, today, kept, precision);
  }
  return {stored.kernel, stored.config, stored.precision};
}

std::vector<Subject> Subjects::winners(const Case& shape, const std::vector<KernelPtr>& current) {
  const auto last_winner = [&](Precision precision) {
    const auto found = tuned_.find({device_.key(), shape.text(), precision, cache_});
    return found == tuned_.end() ? nullptr : &found->second;
  };
  std::vector<Precision> classes;
  for (const Precision precision : {Precision::F32, Precision::F16}) {
    if (!precision_ && last_winner(precision)) classes.push_back(precision);
  }
  if (classes.empty()) classes.push_back(precision_.value_or(Precision::F32));

  std::vector<Subject> subjects;
  for (const Precision precision : classes) {
    Measured& variant = subjects.emplace_back(Subject{shape, precision, {}}).variant;
    const HistoryPoint* last = last_winner(precision) ? last_winner(precision) : last_winner(Precision::F32);
    if (const auto choice = database_.best({shape, cache_}, precision)) {
      variant = renewed(shape, choice->winner, precision, current);
    } else if (last && !last->ok()) {
      variant.outcome = {last->status,
                         fmt::format("no winner is left since {} failed: {}", last->variant(), last->reason)};
    } else {
      variant.outcome = {Status::Skipped, "no winner is stored; `vkbench run` finds one"};
    }
  }
  return subjects;
}

Subject Subjects::defaults(const Case& shape, const KernelPtr& kernel, const Overrides& overrides) {
  const Measured variant = configured(shape, kernel, overrides, precision_);
  return {shape, precision_.value_or(variant.precision), variant};
}

}  // namespace vkb
