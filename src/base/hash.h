#pragma once

#include <string>
#include <string_view>

namespace vkb {

// A digest of a sequence of pieces; ("ab", "c") and ("a", "bc") differ.
class Hasher {
 public:
  Hasher& add(std::string_view piece);
  std::string hex() const;  // 32 digits.

 private:
  std::string digests_;
};

}  // namespace vkb
