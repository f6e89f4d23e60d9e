// Reads keys and values in chunks of eight. Loads give raw words, so that nothing waits for them until they are used.
#include <format_numbers.glsl>
#include <half_denormals.glsl>
#define FORMAT_Q4_0 2
#define FORMAT_Q8_0 8
#ifndef K_FORMAT
#define K_FORMAT FORMAT_F16  // By ggml's number.
#endif
#ifndef V_FORMAT
#define V_FORMAT FORMAT_F16  // The same.
#endif

struct Chunk { vec4 low; vec4 high; };

#define BYTES_OF_BLOCK(format) ((format) == FORMAT_Q8_0 ? 34 : 18)
#define LARGEST_CODE_OF(format) ((format) == FORMAT_Q8_0 ? 128.0 : 8.0)

// A block has an fp16 scale and then the codes of four chunks; those of Q4_0 share their bytes in pairs.
uint block_at(const uint format, uint row, uint chunk) { return row + chunk / 4 * BYTES_OF_BLOCK(format); }
uint codes_at(const uint format, uint row, uint chunk) {
  return block_at(format, row, chunk) + 2 + 8 * (chunk % (format == FORMAT_Q8_0 ? 4 : 2));
}

#define LOAD_HALVES(words, format, row, chunk) words[(row) / 16 + (chunk)]
#define LOAD_CODES(words, format, row, chunk)                                                       \
  uvec4(words[codes_at(format, row, chunk) / 4], words[codes_at(format, row, chunk) / 4 + 1],       \
        words[(codes_at(format, row, chunk) + 7) / 4], words[block_at(format, row, chunk) / 4])

// `row` is in bytes.
#if K_FORMAT == FORMAT_F16
layout(binding = 3) readonly buffer Keys { uvec4 key_words[]; };
uvec4 load_key(uint row, uint chunk) { return LOAD_HALVES(key_words, K_FORMAT, row, chunk); }
#else
layout(binding = 3) readonly buffer Keys { uint key_words[]; };
uvec4 load_key(uint row, uint chunk) { return LOAD_CODES(key_words, K_FORMAT, row, chunk); }
#endif
#if V_FORMAT == FORMAT_F16
layout(binding = 4) readonly buffer Values { uvec4 value_words[]; };
uvec4 load_value(uint row, uint chunk) { return LOAD_HALVES(value_words, V_FORMAT, row, chunk); }
#else
layout(binding = 4) readonly buffer Values { uint value_words[]; };
uvec4 load_value(uint row, uint chunk) { return LOAD_CODES(value_words, V_FORMAT, row, chunk); }
#endif

// Each code becomes the low bits of an fp16 1,024, which is faster than converting a whole number.
uint even_codes_plus_1024(const uint format, uint word) {
  return format == FORMAT_Q8_0 ? word & 0x00FF00FFu ^ 0x64806480u : word & 0x000F000Fu ^ 0x64006400u;
}

vec4 codes_plus_1024(const uint format, uint word) {
  return vec4(unpackHalf2x16(even_codes_plus_1024(format, word)), unpackHalf2x16(even_codes_plus_1024(format, word >> 8))).xzyw;
}

float scale_in(uint word, uint block) { return unpackHalf2x16(word >> (block % 4 * 8)).x; }

// A byte to each, with Q4_0's in its low four bits.
uvec2 codes_in(const uint format, uvec4 raw, uint row, uint chunk) {
  const uvec2 words = mix(raw.xy, raw.xy >> 16 | raw.yz << 16, bvec2(block_at(format, row, chunk) % 4 == 0));
  return format == FORMAT_Q4_0 ? words >> chunk % 4 / 2 * 4 : words;
}

Chunk decoded(const uint format, uvec4 raw, uint row, uint chunk) {
  if (format == FORMAT_F16) {
    return Chunk(vec4(unpackHalf2x16(raw.x), unpackHalf2x16(raw.y)), vec4(unpackHalf2x16(raw.z), unpackHalf2x16(raw.w)));
  }
  const uvec2 words = codes_in(format, raw, row, chunk);
  const vec4 scale = vec4(scale_in(raw.w, block_at(format, row, chunk)));
  const vec4 offset = scale * -(1024.0 + LARGEST_CODE_OF(format));
  return Chunk(fma(codes_plus_1024(format, words.x), scale, offset), fma(codes_plus_1024(format, words.y), scale, offset));
}
