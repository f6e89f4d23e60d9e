#pragma once

#include "plan/kernel.h"
#include "plan/manifest_table.h"

// The parts of a manifest that say what a shader is given.
namespace vkb::manifest {

// One value, or a list of them.
std::vector<PushValue> named_values(const toml::node& node);
Values block_values(const toml::node& node);
std::vector<Binding> bindings(const toml::node& node);

}  // namespace vkb::manifest
