#pragma once

#include <string_view>
#include <vector>

#include "base/device_info.h"
#include "ops/case.h"
#include "ops/op.h"

namespace vkb {

// The built-in ones.
const std::vector<const Op*>& all_ops();
// What a user's op is called within vkbench.
std::string own_op_name(const std::string& name);
// Makes a user's op known, in place of an earlier one of theirs with its name. It must outlive all use.
void add_own_op(const Op& op);

// By the name that a Case or a Kernel has.
const Op& find_op(std::string_view name);
// By a name that a user typed, in any letter case. An unknown one is an input error that suggests the nearest.
const Op& op_called(std::string_view name);
// One, or a user's and then the built-in one of that name.
std::vector<const Op*> ops_called(std::string_view name);

// Checks the keys, the values and the size of every tensor.
Case parse_case(std::string_view text);

// The case's keys, its tensors' layouts and the op's own variables, for a manifest's expressions.
void add_case_variables(const Case& shape, Scope& scope);

// Of a user's op and a built-in one of this name, the first that has these keys.
const Op& op_of(const CaseText& parts);

// test-backend-ops calls a GLU after its gate, as in SWIGLU(ne_a=[8,1,1,1],split). Any other text stays as it is.
std::string respelled(std::string_view text);

// The sources and the result together, as a recipe counts them.
int64_t tensor_bytes(const Case& shape);

// Throws an input error if the case's tensors are too large for the device, or checking them is for the host.
void require_fit(const Case& shape, const DeviceInfo& device, std::optional<uint64_t> free_host_bytes = {});

std::vector<std::string> suite_names();
std::vector<Case> suite_cases(std::string_view suite, const Op& op);

}  // namespace vkb
