// Decodes ggml's block formats. A format is one file in formats/, which declares the weights' buffer.
//
// The unit is a piece: 16 consecutive values, each of them code * scale + minimum. Shaders name a piece only by its row
// and its place in the row, so a block may hold any number of pieces, and a super-block's scales may be nested.
// Every format gives
//   Piece load_piece(first_block, index)   the raw bits of the index-th piece of the row that starts at first_block
//   float piece_scale(piece)
//   ivec4 piece_codes(piece, quad)         codes 4 * quad to 4 * quad + 3; each fits a signed byte
//   LARGEST_CODE                           their largest magnitude
// and one with a minimum gives
//   HAS_MINIMUM, float piece_minimum(piece)
//
// The rest is optional, and for speed. A format defines the macro on the left and gives what is on the right.
//   HAS_FAST_HALVES         piece_half_codes, half_codes_scale, HALF_CODES_UNIT: see the general forms below
//   HAS_FAST_BYTES          piece_byte_codes: likewise
//   HAS_CODE_TABLE          piece_nibbles(piece, quad), and nibble_code(nibble) to fill a table with
//   HAS_VALUES_FROM_HALVES  values_from_halves(piece, quad): piece_values by way of fp16 denormals
//   VALUES_FIT_HALF         nothing: every value is exact in fp16
//   FIXED_ROW_UNIT          half_codes_scale_twice(piece), as an fp16 pair. The macro is a unit that suits every row
//   HAS_SPANS               half_codes_scales(piece), BLOCK_ENDS, RESTORE_ENDS: for blocks of four pieces, in spans.glsl
//   HAS_RUNS                Run, load_run, piece_of: wide loads for fragments.comp, which defines WANTS_RUNS
// FIXED_ROW_UNIT and HAS_SPANS are for formats without a minimum.
#define FORMAT_Q4_0 2
#define FORMAT_Q4_1 3
#define FORMAT_Q8_0 8
#define FORMAT_MXFP4 39
#define FORMAT_NVFP4 40

#ifndef FORMAT
#define FORMAT FORMAT_NVFP4  // The weights' type, by ggml's number.
#endif
#ifndef BLOCKS_BINDING
#define BLOCKS_BINDING 0  // The weights' binding.
#endif

uvec4 low_nibbles(uint word) { return (uvec4(word) >> uvec4(0, 8, 16, 24)) & 15; }

// Twice the value of each 4-bit float, which makes them whole numbers. Code 8 is +0.
ivec4 doubled_e2m1(uvec4 codes) {
  const ivec4 magnitude = ivec4((uvec4(0xC8643210u) >> (4 * (codes & 7))) & 15);
  return mix(magnitude, -magnitude, greaterThan(codes, uvec4(7)));
}

#if FORMAT == FORMAT_Q4_0
#include <formats/q4_0.glsl>
#elif FORMAT == FORMAT_Q4_1
#include <formats/q4_1.glsl>
#elif FORMAT == FORMAT_Q8_0
#include <formats/q8_0.glsl>
#elif FORMAT == FORMAT_MXFP4
#include <formats/mxfp4.glsl>
#elif FORMAT == FORMAT_NVFP4
#include <formats/nvfp4.glsl>
#else
#error FORMAT is not a block format that blocks.glsl lists
#endif

#if defined(HAS_MINIMUM) && (defined(FIXED_ROW_UNIT) || defined(HAS_SPANS))
#error FIXED_ROW_UNIT and HAS_SPANS would drop the minimum
#endif

// piece_bound is a magnitude that no value of the piece passes.
#ifdef HAS_MINIMUM
vec4 piece_values(Piece piece, uint quad) { return vec4(piece_codes(piece, quad)) * piece_scale(piece) + piece_minimum(piece); }
float piece_bound(Piece piece) { return abs(piece_scale(piece)) * LARGEST_CODE + abs(piece_minimum(piece)); }
#else
vec4 piece_values(Piece piece, uint quad) { return vec4(piece_codes(piece, quad)) * piece_scale(piece); }
float piece_bound(Piece piece) { return abs(piece_scale(piece)) * LARGEST_CODE; }
#endif

// The codes as fp16 pairs in the order (0, 2), (1, 3), which is the one that costs NVFP4 least; half_codes_scale
// and HALF_CODES_UNIT multiply them.
#ifndef HAS_FAST_HALVES
#define HALF_CODES_UNIT 128.0
float half_codes_scale(Piece piece) { return piece_scale(piece); }
uvec2 piece_half_codes(Piece piece, uint quad) {
  const vec4 codes = vec4(piece_codes(piece, quad)) / 128.0;
  return uvec2(packHalf2x16(codes.xz), packHalf2x16(codes.yw));
}
#endif

// The codes as four signed bytes; piece_scale multiplies them.
#ifndef HAS_FAST_BYTES
uint piece_byte_codes(Piece piece, uint quad) {
  const uvec4 bytes = (uvec4(piece_codes(piece, quad)) & 0xFF) << uvec4(0, 8, 16, 24);
  return bytes.x | bytes.y | bytes.z | bytes.w;
}
#endif
