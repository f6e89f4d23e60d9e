// Q4_1: 32 values in 20 bytes. An fp16 scale and minimum, then codes: the first piece in the low nibbles.
#define BLOCK_BYTES 20
#define LARGEST_CODE 15.0
#define CODE_BIAS 0
#define HAS_MINIMUM
#include <small_blocks.glsl>

struct Piece { Short scale; Short minimum; Window codes; uint high; };

Piece piece_at(Place block, uint second) {
  return Piece(load_short(block), load_short(after(block, 2)), load_window(after(block, 4)), second);
}

float piece_scale(Piece piece) { return half_of(piece.scale); }
float piece_minimum(Piece piece) { return half_of(piece.minimum); }
uint piece_byte_codes(Piece piece, uint quad) { return word_of(piece.codes, quad) >> (4 * piece.high) & 0x0F0F0F0Fu; }
