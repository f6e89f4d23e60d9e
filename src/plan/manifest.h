#pragma once

#include "ops/own_op.h"
#include "plan/kernel.h"

namespace vkb {

struct Manifest {
  Kernel kernel;
  std::optional<OpDefinition> own_op;
};

// Parses sources.manifest, and adds every file that it needs to the sources.
Manifest read_manifest(Sources sources, FileReader read);

}  // namespace vkb
