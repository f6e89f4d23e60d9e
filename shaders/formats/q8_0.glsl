// Q8_0: 32 values in 34 bytes. An fp16 scale, then signed bytes.
#define BLOCK_BYTES 34
#define LARGEST_CODE 128.0
#define CODE_BIAS 0
#include <small_blocks.glsl>

struct Piece { Short scale; Window codes; };

Piece piece_at(Place block, uint second) { return Piece(load_short(block), load_window(after(block, 2 + 16 * second))); }
float piece_scale(Piece piece) { return half_of(piece.scale); }
uint piece_byte_codes(Piece piece, uint quad) { return word_of(piece.codes, quad); }

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  return Piece(loaded[member & 2].scale, loaded[member].codes);
}
