#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ops/tensor.h"

namespace vkb {

inline constexpr std::string_view kGgufMagic = "GGUF";

// What stands before the weights in a GGUF file.
struct GgufHeader {
  struct Tensor {
    std::string name;
    std::string type;
    Shape ne{1, 1, 1, 1};
  };
  // The metadata's whole number under this key.
  std::optional<int64_t> integer(const std::string& key) const;

  std::string architecture;
  std::map<std::string, int64_t> integers;
  std::map<std::string, float> reals;
  std::vector<Tensor> tensors;
};

// `bytes` is the start of the file; nothing if it ends before the tensor table does. Damage is an input error.
std::optional<GgufHeader> read_gguf_header(std::string_view bytes, std::string_view name);

}  // namespace vkb
