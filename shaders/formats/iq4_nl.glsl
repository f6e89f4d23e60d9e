// IQ4_NL: 32 values in 18 bytes. An fp16 scale, then nibbles: the first piece in the low ones.
#define BLOCK_BYTES 18
#include <iq4.glsl>
#include <small_blocks.glsl>

struct Piece { Short scale; Window codes; uint high; };

Piece piece_at(Place block, uint second) { return Piece(load_short(block), load_window(after(block, 2)), second); }
float piece_scale(Piece piece) { return half_of(piece.scale); }
uvec4 piece_nibbles(Piece piece, uint quad) { return low_nibbles(word_of(piece.codes, quad) >> (4 * piece.high)); }

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  return Piece(loaded[member & 2].scale, loaded[member & 2].codes, member % 2);
}
