#pragma once

#include "base/json.h"
#include "vkbench/lookup.h"

namespace vkb {

Json plan_json(const vkbench_plan& plan);
// Of that, once it also has `case` and `device`.
std::string plan_text(const Json& json);

}  // namespace vkb
