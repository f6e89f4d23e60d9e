// Q5_K: 256 values in 176 bytes. As Q4_K, with 32 bytes of fifth bits before the codes: one bit of each for 32 values.
#define LARGEST_CODE 31.0
#define CODE_BIAS 0
#include <super_blocks.glsl>

struct Block { uvec4 head; uvec4 fifths[2]; uvec4 codes[8]; };
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { Block blocks[]; };

struct Piece { uvec4 head; uvec4 fifths; uvec4 codes; uint quartet; uint high; };
#include <six_bit_scales.glsl>

Piece piece_at(uint block, uint quartet, uint member) {
  return Piece(blocks[block].head, blocks[block].fifths[member % 2], blocks[block].codes[2 * quartet + member % 2], quartet, member / 2);
}

uint piece_byte_codes(Piece piece, uint quad) {
  const uint fifths = piece.fifths[quad] >> (2 * piece.quartet) << (4 - piece.high);
  return (piece.codes[quad] >> (4 * piece.high) & 0x0F0F0F0Fu) | (fifths & 0x10101010u);
}

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  return Piece(loaded[0].head, loaded[member % 2].fifths, loaded[member % 2].codes, loaded[0].quartet, member / 2);
}
