// Q5_0: 32 values in 22 bytes. An fp16 scale, the fifth bit of each code plus 16, then the other four as in Q4_0.
#define BLOCK_BYTES 22
#define LARGEST_CODE 16.0
#define CODE_BIAS 16
#include <small_blocks.glsl>

struct Piece { Short scale; Short fifths; Window codes; uint high; };

Piece piece_at(Place block, uint second) {
  return Piece(load_short(block), load_short(after(block, 2 + 2 * second)), load_window(after(block, 6)), second);
}

float piece_scale(Piece piece) { return half_of(piece.scale); }

uint piece_byte_codes(Piece piece, uint quad) {
  return (word_of(piece.codes, quad) >> (4 * piece.high) & 0x0F0F0F0Fu) | bit_to_each_byte(bits_of(piece.fifths) >> (4 * quad)) << 4;
}
