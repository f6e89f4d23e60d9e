#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <spirv.hpp11>

// Khronos's numbers, as the words that instructions hold.
namespace vkb::spirv {

inline constexpr size_t kHeaderWords = 5;
inline constexpr uint32_t kVersion13 = 0x10300;
inline constexpr uint32_t kVersion14 = 0x10400;

using Opcode = spv::Op;
using enum spv::Op;
// Of SPV_KHR_cooperative_matrix, which Debian 12's header lacks.
inline constexpr Opcode kMatrixType{4456}, kMatrixLoad{4457}, kMatrixStore{4458};
inline constexpr uint32_t kRowMajor = 0, kColumnMajor = 1;
// Acquire, release, both, or sequentially consistent.
inline constexpr uint32_t kOrdering = 0x1E;
// Of GLSL.std.450.
inline constexpr uint32_t kModf = 35, kFrexp = 51;

template <class Enumeration>
constexpr uint32_t word_of(Enumeration value) {
  return static_cast<uint32_t>(value);
}

// The value of an OpSpecConstantOp on 32-bit scalars; nothing where it is undefined or of another kind.
std::optional<uint32_t> fold_operation(Opcode opcode, uint32_t a, uint32_t b, uint32_t c);

}  // namespace vkb::spirv
