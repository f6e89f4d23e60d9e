// IQ4_XS: 256 values in 136 bytes. An fp16 scale, the high two bits of eight sub-scales plus 32 and their low four, then
// 16 bytes of nibbles for each, as in IQ4_NL.
#define PIECES_PER_SCALE 2
#include <iq4.glsl>
#include <super_blocks.glsl>

struct Block { uvec2 head; uvec2 codes[16]; };
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { Block blocks[]; };

struct Piece { uvec2 head; uvec4 codes; uint group; uint high; };

Piece piece_at(uint block, uint quartet, uint member) {
  const uint group = 2 * quartet + member / 2;
  return Piece(blocks[block].head, uvec4(blocks[block].codes[2 * group], blocks[block].codes[2 * group + 1]), group, member % 2);
}

float block_scale(Piece piece) { return unpackHalf2x16(piece.head.x).x; }

float piece_scale(Piece piece) {
  return block_scale(piece) * float(int((piece.head.y >> (4 * piece.group) & 15) | (piece.head.x >> (12 + 2 * piece.group) & 0x30)) - 32);
}

uvec4 piece_nibbles(Piece piece, uint quad) { return low_nibbles(piece.codes[quad] >> (4 * piece.high)); }

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  return Piece(loaded[0].head, loaded[member & 2].codes, loaded[member & 2].group, member % 2);
}
