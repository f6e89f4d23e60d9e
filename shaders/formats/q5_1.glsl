// Q5_1: 32 values in 24 bytes. An fp16 scale and minimum, the fifth bit of each code, then the other four as in Q4_1.
#define BLOCK_BYTES 24
#define LARGEST_CODE 31.0
#define CODE_BIAS 0
#define HAS_MINIMUM
#include <small_blocks.glsl>

struct Piece { Short scale; Short minimum; Short fifths; Window codes; uint high; };

Piece piece_at(Place block, uint second) {
  return Piece(load_short(block), load_short(after(block, 2)), load_short(after(block, 4 + 2 * second)),
               load_window(after(block, 8)), second);
}

float piece_scale(Piece piece) { return half_of(piece.scale); }
float piece_minimum(Piece piece) { return half_of(piece.minimum); }

uint piece_byte_codes(Piece piece, uint quad) {
  return (word_of(piece.codes, quad) >> (4 * piece.high) & 0x0F0F0F0Fu) | bit_to_each_byte(bits_of(piece.fifths) >> (4 * quad)) << 4;
}
