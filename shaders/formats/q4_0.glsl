// Q4_0: 32 values in 18 bytes. An fp16 scale, then codes plus 8: the first piece in the low nibbles.
#define BLOCK_BYTES 18
#define LARGEST_CODE 8.0
#define CODE_BIAS 8
#include <small_blocks.glsl>

struct Piece { Short scale; Window codes; uint high; };

Piece piece_at(Place block, uint second) { return Piece(load_short(block), load_window(after(block, 2)), second); }
float piece_scale(Piece piece) { return half_of(piece.scale); }
uint piece_byte_codes(Piece piece, uint quad) { return word_of(piece.codes, quad) >> (4 * piece.high) & 0x0F0F0F0Fu; }

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  return Piece(loaded[member & 2].scale, loaded[member & 2].codes, member % 2);
}
