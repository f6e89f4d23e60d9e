#pragma once

#include "ops/own_op.h"

namespace vkb {

// Writes the case and the inputs to a folder, runs the op's command on it, and reads the result back.
std::vector<double> run_reference_command(const OpDefinition& op, const Case& shape, const Signature& tensors,
                                          const Tensors& sources);

}  // namespace vkb
