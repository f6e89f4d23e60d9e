#include "plan/own_ops.h"

#include <list>

#include "base/error.h"
#include "base/text.h"
#include "ops/registry.h"

namespace vkb {
namespace {

struct Registered {
  KernelPtr kernel;
  OwnOp op;
};

// Latest first. Replaced ones stay, since callers hold references to them.
std::list<Registered>& registered() {
  static std::list<Registered> ops;
  return ops;
}

}  // namespace

void register_own_op(const KernelPtr& kernel, OpDefinition definition) {
  if (const KernelPtr earlier = defining_kernel(kernel->op)) {
    if (!kernel->sources.on_disk) return;
    if (earlier->sources.on_disk && earlier->op_hash == kernel->op_hash) return;
    const auto path_of = [](const KernelPtr& of) { return of->sources.display_path(of->sources.manifest); };
    if (earlier->sources.on_disk) {
      throw input_error("{} and {} define {} differently; put the definition in one file that both name as their op",
                        path_of(earlier), path_of(kernel), kernel->op);
    }
  }
  registered().push_front({kernel, OwnOp(std::move(definition))});
  add_own_op(registered().front().op);
}

KernelPtr defining_kernel(const std::string& op) {
  for (const Registered& entry : registered()) {
    if (lower(entry.kernel->op) == lower(op)) return entry.kernel;
  }
  return nullptr;
}

bool fits_its_op(const Kernel& kernel) {
  return kernel.op_hash.empty() || defining_kernel(kernel.op)->op_hash == kernel.op_hash;
}

}  // namespace vkb
