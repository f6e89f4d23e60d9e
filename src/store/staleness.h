#pragma once

#include "store/database.h"

// What an edit, a driver or a compiler means for stored results. `current` has today's kernels.
namespace vkb {

// Today's version of a stored kernel; null if there is none, or if it is that very one.
KernelPtr successor_of(const Kernel& stored, const std::vector<KernelPtr>& current);
// A variant's parameters, in the place of a manifest's values.
Overrides only_values_of(const Config& config);

// Whether today's kernel gives, for the stored variant's parameters, the same SPIR-V, constants, buffers and
// workgroups.
bool plans_alike(const Measured& stored, const KernelPtr& today, const Case& shape, const DeviceInfo& device,
                 Compiler& compiler);
// The last version of a kernel that was measured for a question, if today's offers the same variants and plans all the
// measured ones alike; else today's.
KernelPtr measured_equal(const KernelPtr& today, const std::vector<Measured>& measured, const Case& shape,
                         const DeviceInfo& device, Compiler& compiler);

// Why a stored choice may no longer hold; nothing if it is fresh.
struct Staleness {
  std::string match;  // "old_source", "old_check", "other_driver" or "other_compiler".
  std::string reason;
};
std::optional<Staleness> staleness(const Choice& choice, const Case& shape, const DeviceInfo& device,
                                   const std::vector<KernelPtr>& current);

}  // namespace vkb
