#include "store/staleness.h"

#include <fmt/format.h>

#include <atomic>

#include "base/parallel.h"
#include "base/text.h"
#include "plan/compiler.h"
#include "plan/own_ops.h"

namespace vkb {
namespace {

// All that decides which variants are legal, and in which order a search meets them.
std::vector<std::string> space_of(const Kernel& kernel) {
  std::vector<std::string> texts{kernel.precision.text(), kernel.op_hash};
  for (const Parameter& one : kernel.parameters)
    texts.insert(texts.end(), {one.name, to_text(one.values), one.fallback.text(), one.when.text()});
  for (const Expression& constraint : kernel.constraints) texts.push_back(constraint.text());
  for (const Expression& constraint : kernel.worth_trying) texts.push_back(constraint.text());
  for (const auto* definitions : {&kernel.derived, &kernel.constants}) {
    for (const Definition& one : *definitions) texts.insert(texts.end(), {one.name, one.value.text()});
  }
  return texts;
}

}  // namespace

KernelPtr successor_of(const Kernel& stored, const std::vector<KernelPtr>& current) {
  const auto today = std::ranges::find_if(
      current, [&](const KernelPtr& one) { return one->name == stored.name && one->op == stored.op; });
  return today == current.end() || (*today)->source_hash == stored.source_hash ? nullptr : *today;
}

Overrides only_values_of(const Config& config) {
  Overrides values;
  for (const auto& [name, value] : config) values[name] = {value};
  return values;
}

bool plans_alike(const Measured& stored, const KernelPtr& today, const Case& shape, const DeviceInfo& device,
                 Compiler& compiler) {
  if (today->op_hash != stored.kernel->op_hash || !fits_its_op(*today)) return false;
  const Overrides values = only_values_of(stored.config);
  const Variants now(today, shape, device, values);
  const Planned before = make_plan(Variants(stored.kernel, shape, device, values), stored.config, compiler);
  // A parameter that is new takes its default.
  const Planned after = make_plan(now, now.default_config(), compiler);
  return before.outcome.ok() && after.outcome.ok() && before.plan == after.plan;
}

KernelPtr measured_equal(const KernelPtr& today, const std::vector<Measured>& measured, const Case& shape,
                         const DeviceInfo& device, Compiler& compiler) {
  KernelPtr last = today;
  for (const Measured& variant : measured) {
    if (variant.kernel->name == today->name && variant.kernel->op == today->op) last = variant.kernel;
  }
  if (last->source_hash == today->source_hash || space_of(*last) != space_of(*today)) return today;
  std::atomic<bool> alike = true;
  parallel_for(measured.size(), [&](size_t i) {
    if (alike && measured[i].kernel == last && !plans_alike(measured[i], today, shape, device, compiler)) alike = false;
  });
  return alike ? last : today;
}

std::optional<Staleness> staleness(const Choice& choice, const Case& shape, const DeviceInfo& device,
                                   const std::vector<KernelPtr>& current) {
  const Kernel& stored = *choice.winner.kernel;
  if (const KernelPtr today = successor_of(stored, current)) {
    std::vector<std::string> changed;
    for (const auto& [path, content] : today->sources.files) {
      const auto before = stored.sources.files.find(path);
      if (before == stored.sources.files.end() || before->second != content) changed.push_back(path);
    }
    if (Compiler compiler; !plans_alike(choice.winner, today, shape, device, compiler))
      return Staleness{"old_source", fmt::format("{} of {} changed", join(changed, " and "), stored.name)};
  }
  if (!fits_its_op(stored)) return Staleness{"old_source", fmt::format("the definition of {} changed", stored.op)};
  if (choice.verification < kVerification)
    return Staleness{"old_check", "it has passed only the weaker check of an earlier vkbench"};
  if (choice.driver != device.driver_version) {
    return Staleness{"other_driver",
                     fmt::format("the driver changed from {} to {}", choice.driver, device.driver_version)};
  }
  if (choice.compiler != Compiler::version()) {
    return Staleness{"other_compiler",
                     fmt::format("the compiler changed from {} to {}", choice.compiler, Compiler::version())};
  }
  return std::nullopt;
}

}  // namespace vkb
