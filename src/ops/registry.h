#pragma once

#include <string_view>
#include <vector>

#include "ops/op.h"

namespace vkb {

// The built-in ones.
const std::vector<const Op*>& all_ops();
// Makes a user's op known to find_op(), in place of an earlier one of its name. It must outlive all use.
void add_own_op(const Op& op);

// In any letter case. An unknown name is an input error that suggests the nearest.
const Op& find_op(std::string_view name);

// Checks the keys, the values and the size of every tensor.
Case parse_case(std::string_view text);

// The case's keys, its tensors' layouts and the op's own variables, for a manifest's expressions.
void add_case_variables(const Case& shape, Scope& scope);

}  // namespace vkb
