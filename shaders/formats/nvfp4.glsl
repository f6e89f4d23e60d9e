// NVFP4: 64 values in 36 bytes. Four E4M3 scales, one to a piece, then 4-bit floats.
#include <e2m1.glsl>

#define VALUES_FIT_HALF

struct Block { uint scales; uint codes[8]; };
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { Block blocks[]; };

// The scale is the top byte of its word; the other bytes are garbage.
struct Piece { uvec2 codes; uint scale; };

Piece load_piece(uint first_block, uint index) {
  const uint block = first_block + index / 4;
  const uint sub = index % 4;
  return Piece(uvec2(blocks[block].codes[2 * sub], blocks[block].codes[2 * sub + 1]), blocks[block].scales << (24 - 8 * sub));
}

// An E4M3 byte, moved into place, is an fp16 that is 256 times too small. 0x7F is zero here, not NaN.
uint scale_bits(Piece piece) { return int(piece.scale) >= 0x7F000000 ? 0 : (piece.scale >> 17) & 0x3F80; }

// By way of fp32's exponent, since a device may flush fp16 denormals.
float piece_scale(Piece piece) {
  const uint bits = scale_bits(piece);
  return bits < 0x400 ? float(bits) / 131072.0 : uintBitsToFloat((bits << 13) + (119u << 23));
}

// The two nibbles of a byte are eight values apart.
uvec4 piece_nibbles(Piece piece, uint quad) { return low_nibbles((quad % 2 == 0 ? piece.codes.x : piece.codes.y) >> (quad / 2 * 4)); }

#define HAS_FAST_HALVES
#define HALF_CODES_UNIT (256.0 * 16384.0)
float half_codes_scale(Piece piece) { return unpackHalf2x16(scale_bits(piece)).x; }

// In this unit every weight is exact and at most 21, and one multiplication finishes the decoding.
#define FIXED_ROW_UNIT 128.0
uint half_codes_scale_twice(Piece piece) { return scale_bits(piece) * 0x10001u; }

// Four scales at once, as fp16 pairs in the order (0, 2), (1, 3). Scale 3 is this piece's, and the others are of the
// pieces before it, as far as its block has any.
uvec2 half_codes_scales(Piece piece) {
  // One more turns a 0x7F into 0x80, whose top bit is ignored.
  const uint zeros = ((piece.scale & 0x7F7F7F7Fu) + 0x01010101u) & ~piece.scale & 0x80808080u;
  const uint kept = piece.scale + (zeros >> 7);
  return uvec2(kept << 7, kept >> 1) & 0x3F803F80u;
}

uvec2 piece_half_codes(Piece piece, uint quad) { return e2m1_halves(piece.codes[quad % 2], quad >= 2); }

#define HAS_FAST_BYTES
uint piece_byte_codes(Piece piece, uint quad) { return e2m1_bytes(piece.codes[quad % 2] >> (quad / 2 * 4)); }

// Code 8 is +0: adding 0x7E00 to a magnitude that is not zero sets the top bit; without it the sign goes too.
#define HAS_VALUES_FROM_HALVES
vec4 values_from_halves(Piece piece, uint quad) {
  uvec2 pairs = piece_half_codes(piece, quad);
  pairs &= ((pairs & 0x0E000E00u) + 0x7E007E00u) | 0x7FFF7FFFu;
  return vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y)).xzyw * (half_codes_scale(piece) * HALF_CODES_UNIT);
}

#define HAS_SPANS
#define BLOCK_ENDS(block) uvec2(blocks[block].scales, blocks[block].codes[7])
#define RESTORE_ENDS(last_piece, ends) last_piece.scale = ends.x, last_piece.codes.y = ends.y

// Only on request, since it needs shuffles.
#ifdef WANTS_RUNS
#define HAS_RUNS
layout(binding = BLOCKS_BINDING) readonly buffer WordPairs { uvec2 word_pairs[]; };

// Two blocks are 18 words. Lane t has words 2 t and 2 t + 1, words 8 and 9, and its piece of the second block.
struct Run { uvec2 front; uvec2 middle; uvec2 back; };

Run load_run(uint row, uint at) {
  const uint t = gl_SubgroupInvocationID % 4;
  const uint first = (row + at) / 2 * 9;
  return Run(word_pairs[first + t], word_pairs[first + 4], word_pairs[first + 5 + t]);
}

Piece piece_of(Run run, uint step) {
  const uint t = gl_SubgroupInvocationID % 4;
  const uint lane_zero = gl_SubgroupInvocationID - t;
  if (step % 2 == 1) return Piece(run.back, run.middle.y << (24 - 8 * t));
  const uint second = subgroupShuffle(t == 0 ? run.middle.x : run.front.x, lane_zero + (t + 1) % 4);
  return Piece(uvec2(run.front.y, second), subgroupShuffle(run.front.x, lane_zero) << (24 - 8 * t));
}
#endif
