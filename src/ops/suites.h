#pragma once

#include "ops/op.h"

// The lists of cases in configs/suites.
namespace vkb {

std::vector<std::string> suite_names();
std::vector<Case> suite_cases(std::string_view suite, const Op& op);

}  // namespace vkb
