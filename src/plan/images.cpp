#include "plan/images.h"

#include <fmt/format.h>

#include "ops/description.h"

namespace vkb {

const std::vector<TexelFormat>& texel_formats() {
  struct Family {
    const char* type;
    std::string_view suffix;
    std::array<uint32_t, 3> numbers;  // With one, two and four channels.
  };
  static const std::vector<TexelFormat> formats = [] {
    constexpr std::array families = std::to_array<Family>({{"f32", "f", {100, 103, 109}},
                                                           {"f16", "f", {76, 83, 97}},
                                                           {"u8", "", {9, 16, 37}},
                                                           {"i8", "_snorm", {10, 17, 38}},
                                                           {"u8", "ui", {13, 20, 41}},
                                                           {"i8", "i", {14, 21, 42}},
                                                           {"u16", "", {70, 77, 91}},
                                                           {"i16", "_snorm", {71, 78, 92}},
                                                           {"u16", "ui", {74, 81, 95}},
                                                           {"i16", "i", {75, 82, 96}},
                                                           {"u32", "ui", {98, 101, 107}},
                                                           {"i32", "i", {99, 102, 108}}});
    std::vector<TexelFormat> all;
    for (const auto& [name, suffix, numbers] : families) {
      const Type* type = find_type(name);
      for (size_t i = 0; i < numbers.size(); ++i) {
        all.push_back({fmt::format("{}{}{}", std::string_view("rgba").substr(0, 1 << i), 8 * type->block_bytes, suffix),
                       numbers.at(i),
                       type,
                       1 << i,
                       {4, !suffix.ends_with('i'), suffix == "i"}});
      }
    }
    return all;
  }();
  return formats;
}

}  // namespace vkb
