// Decodes ggml's weight formats. A format is one file in formats/, which declares the weights' buffer.
//
// The unit is a piece: 16 consecutive values, each of them code * scale + minimum. Shaders name a piece only by its row
// and its place in the row, so a block may hold any number of pieces. A quartet is four pieces that share their bytes
// or scales; a thread that takes all four loads and decodes those once.
//
// Every format gives
//   Piece load_piece(first_block, index)   the raw bits of the index-th piece of the row that starts at first_block
//   float piece_scale(piece)
//   LARGEST_CODE                           the largest magnitude of a code, which fits a signed byte
// and codes 4 * quad to 4 * quad + 3 in one of two ways
//   CODE_BIAS               piece_byte_codes(piece, quad): signed bytes, each a code plus the bias
//   HAS_CODE_TABLE          piece_nibbles(piece, quad), and nibble_codes(nibbles)
// Plain floats, with IS_FLOAT, give piece_values and piece_bound in place of scales and codes.
//
// A format defines any other macro on the left that is true of it, and gives what is on the right.
//   HAS_MINIMUM             piece_minimum(piece)
//   HAS_SUB_SCALES          block_scale(piece), which 256 values share and small whole numbers multiply
//   PIECES_PER_SCALE        2 if a quartet's first two pieces share their scale and minimum, and its last two
//   HAS_QUARTETS            Loaded load_quartet_piece(first_block, quartet, member), for rows of whole quartets. That is
//                           a Piece, but for unaligned_blocks.glsl's WIDE_LOADS, where only shared_member gives one
//   HAS_SHARED_LOADS        shared_member(loaded, member): a member, with each shared load taken from the first that has it.
//                           Compilers keep and decode every copy of what a loop loads a turn ahead
//   QUARTET_STRIDE          how many pieces a quartet's members lie apart
//   HAS_FAST_HALVES         piece_half_codes, half_codes_scale, HALF_CODES_UNIT: see the general forms below
//   HAS_FAST_BYTES          piece_byte_codes without a bias, beside a table
//   HAS_VALUES_FROM_HALVES  values_from_halves(piece, quad): piece_values by way of fp16 denormals
//   VALUES_FIT_HALF         nothing: every value is exact in fp16
//   FIXED_ROW_UNIT          half_codes_scale_twice(piece), as an fp16 pair. The macro is a unit that suits every row
//   HAS_SPANS               half_codes_scales(piece), BLOCK_ENDS, RESTORE_ENDS: for blocks of four pieces, in spans.glsl
//   HAS_RUNS                Run, load_run, piece_of: wide loads for fragments.comp, which defines WANTS_RUNS
#include <format_numbers.glsl>
#include <half_denormals.glsl>

#ifndef BLOCKS_BINDING
#define BLOCKS_BINDING 0  // The weights' binding.
#endif

uvec4 low_nibbles(uint word) { return (uvec4(word) >> uvec4(0, 8, 16, 24)) & 15; }
uint bit_to_each_byte(uint bits) { return (bits & 15) * 0x00204081u & 0x01010101u; }

#if FORMAT == FORMAT_F32 || FORMAT == FORMAT_F16 || FORMAT == FORMAT_BF16
#include <formats/floats.glsl>
#elif FORMAT == 2
#include <formats/q4_0.glsl>
#elif FORMAT == 3
#include <formats/q4_1.glsl>
#elif FORMAT == 6
#include <formats/q5_0.glsl>
#elif FORMAT == 7
#include <formats/q5_1.glsl>
#elif FORMAT == 8
#include <formats/q8_0.glsl>
#elif FORMAT == 10
#include <formats/q2_k.glsl>
#elif FORMAT == 11
#include <formats/q3_k.glsl>
#elif FORMAT == 12
#include <formats/q4_k.glsl>
#elif FORMAT == 13
#include <formats/q5_k.glsl>
#elif FORMAT == 14
#include <formats/q6_k.glsl>
#elif FORMAT == 20
#include <formats/iq4_nl.glsl>
#elif FORMAT == 23
#include <formats/iq4_xs.glsl>
#elif FORMAT == 39
#include <formats/mxfp4.glsl>
#elif FORMAT == 40
#include <formats/nvfp4.glsl>
#else
#error FORMAT is not a format that blocks.glsl lists
#endif

#if defined(HAS_MINIMUM) && (defined(FIXED_ROW_UNIT) || defined(HAS_SPANS))
#error FIXED_ROW_UNIT and HAS_SPANS would drop the minimum
#endif

#ifndef PIECES_PER_SCALE
#define PIECES_PER_SCALE 1
#endif
#ifndef QUARTET_STRIDE
#define QUARTET_STRIDE 1
#endif
#ifndef HAS_SHARED_LOADS
#define shared_member(loaded, member) loaded[member]
#endif
#if WIDE_LOADS
Piece shared_member(Loaded loaded[4], const uint member) {
  skip_word(loaded[0]);
  return wide_member(loaded[0], member);
}
#else
#define Loaded Piece
#endif
#ifndef HAS_QUARTETS
#define load_quartet_piece(first_block, quartet, member) load_piece(first_block, 4 * (quartet) + (member))
#endif

uint quartet_of(uint piece) { return piece / (4 * QUARTET_STRIDE) * QUARTET_STRIDE + piece % QUARTET_STRIDE; }
uint member_of(uint piece) { return piece / QUARTET_STRIDE % 4; }

#ifndef IS_FLOAT
#ifdef HAS_CODE_TABLE
#define CODE_BIAS 0
ivec4 piece_codes(Piece piece, uint quad) { return nibble_codes(piece_nibbles(piece, quad)); }
#ifndef HAS_FAST_BYTES
uint piece_byte_codes(Piece piece, uint quad) {
  const uvec4 bytes = (uvec4(piece_codes(piece, quad)) & 0xFF) << uvec4(0, 8, 16, 24);
  return bytes.x | bytes.y | bytes.z | bytes.w;
}
#endif
#else
ivec4 piece_codes(Piece piece, uint quad) { return (ivec4(uvec4(piece_byte_codes(piece, quad)) << uvec4(24, 16, 8, 0)) >> 24) - CODE_BIAS; }
#endif

// piece_bound is a magnitude that no value of the piece passes.
#ifdef HAS_MINIMUM
vec4 piece_values(Piece piece, uint quad) { return vec4(piece_codes(piece, quad)) * piece_scale(piece) + piece_minimum(piece); }
float piece_bound(Piece piece) { return abs(piece_scale(piece)) * LARGEST_CODE + abs(piece_minimum(piece)); }
#else
vec4 piece_values(Piece piece, uint quad) { return vec4(piece_codes(piece, quad)) * piece_scale(piece); }
float piece_bound(Piece piece) { return abs(piece_scale(piece)) * LARGEST_CODE; }
#endif
#endif

// The codes as fp16 pairs, in the order of as_half_pairs; half_codes_scale and HALF_CODES_UNIT multiply them.
#ifndef HAS_FAST_HALVES
#define HALF_CODES_UNIT 128.0
#define half_codes_scale piece_scale
#define piece_half_codes(piece, quad) as_half_pairs(vec4(piece_codes(piece, quad)) / HALF_CODES_UNIT)
#endif
