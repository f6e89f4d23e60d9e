#pragma once

#include <optional>
#include <string>

#include "ops/tensor.h"
#include "plan/reflect.h"

namespace vkb {

struct TexelFormat {
  std::string name;     // As GLSL spells it.
  uint32_t number = 0;  // A VkFormat.
  const Type* type = nullptr;
  int64_t channels = 0;
  Reflection::Number read_as = {};  // Small integers that are read as floats are fractions of their range.
};

const std::vector<TexelFormat>& texel_formats();

}  // namespace vkb
