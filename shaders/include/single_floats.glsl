// One value of F32, F16 or BF16 from an array of words.
#include <format_numbers.glsl>

float float_in_word(uint word, uint format, uint index) {
  const uint bits = word >> (index % 2 * 16);
  return format == FORMAT_F32 ? uintBitsToFloat(word) : format == FORMAT_BF16 ? uintBitsToFloat(bits << 16) : unpackHalf2x16(bits).x;
}

#define FLOAT_AT(words, format, index) float_in_word(words[(format) == FORMAT_F32 ? (index) : (index) / 2], format, index)
