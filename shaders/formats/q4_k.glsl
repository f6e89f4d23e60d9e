// Q4_K: 256 values in 144 bytes. Scales, then 32 bytes for each quartet: its first two pieces in the low nibbles.
#define LARGEST_CODE 15.0
#define CODE_BIAS 0
#include <super_blocks.glsl>

struct Block { uvec4 head; uvec4 codes[8]; };
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { Block blocks[]; };

struct Piece { uvec4 head; uvec4 codes; uint quartet; uint high; };
#include <six_bit_scales.glsl>

Piece piece_at(uint block, uint quartet, uint member) {
  return Piece(blocks[block].head, blocks[block].codes[2 * quartet + member % 2], quartet, member / 2);
}

uint piece_byte_codes(Piece piece, uint quad) { return piece.codes[quad] >> (4 * piece.high) & 0x0F0F0F0Fu; }

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  return Piece(loaded[0].head, loaded[member % 2].codes, loaded[0].quartet, member / 2);
}
