#include <fmt/format.h>

#include "core/text.h"
#include "kernel/compiler.h"
#include "kernel/own_ops.h"
#include "store/database.h"

namespace vkb {

std::optional<Staleness> staleness(const Choice& choice, const DeviceInfo& device,
                                   const std::vector<KernelPtr>& current) {
  const Kernel& stored = *choice.winner.kernel;
  for (const KernelPtr& today : current) {
    if (today->name != stored.name || today->op != stored.op || today->source_hash == stored.source_hash) continue;
    std::vector<std::string> changed;
    for (const auto& [path, content] : today->sources.files) {
      const auto before = stored.sources.files.find(path);
      if (before == stored.sources.files.end() || before->second != content) changed.push_back(path);
    }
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
