// Q3_K: 256 values in 110 bytes. The third bit of each code plus 4; the other two as in Q2_K; the low four bits of each
// piece's sub-scale plus 32, and their high two; an fp16 scale.
#define BLOCK_BYTES 110
#define LARGEST_CODE 4.0
#define CODE_BIAS 4
#include <super_blocks.glsl>
#include <unaligned_blocks.glsl>

struct Piece { Short scale; Short low_scale; Short high_scale; Window thirds; Window codes; uint quartet; uint high; };

Piece piece_at(uint block, uint quartet, uint member) {
  const Place start = place_of(block);
  return Piece(load_short(after(start, 108)), load_short(after(start, 96 + quartet % 2 * 4 + member)),
               load_short(after(start, 104 + member)), load_window(after(start, member % 2 * 16)),
               load_window(after(start, 32 + quartet / 2 * 32 + member % 2 * 16)), quartet, member / 2);
}

float block_scale(Piece piece) { return half_of(piece.scale); }

float piece_scale(Piece piece) {
  const uint low = bits_of(piece.low_scale) >> (piece.quartet / 2 * 4) & 15;
  return block_scale(piece) * float(int(low | (bits_of(piece.high_scale) >> (2 * piece.quartet) & 3) << 4) - 32);
}

uint piece_byte_codes(Piece piece, uint quad) {
  const uint stretch = 2 * piece.quartet + piece.high;
  return (word_of(piece.codes, quad) >> (stretch % 4 * 2) & 0x03030303u) | (word_of(piece.thirds, quad) >> stretch & 0x01010101u) << 2;
}
