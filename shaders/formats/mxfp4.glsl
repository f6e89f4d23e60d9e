// MXFP4: 32 values in 17 bytes. An E8M0 scale, then 4-bit floats: the first piece in the low nibbles.
#define BLOCK_BYTES 17
#include <e2m1.glsl>
#include <small_blocks.glsl>

struct Piece { Short scale; Window codes; uint high; };

Piece piece_at(Place block, uint second) { return Piece(load_short(block), load_window(after(block, 1)), second); }

float piece_scale(Piece piece) {
  const uint exponent = bits_of(piece.scale) & 0xFF;
  return uintBitsToFloat(mix((exponent - 1) << 23, 0x00200000u << (exponent & 1), exponent < 2));
}

uvec4 piece_nibbles(Piece piece, uint quad) { return low_nibbles(word_of(piece.codes, quad) >> (4 * piece.high)); }

#define HAS_FAST_HALVES
#define HALF_CODES_UNIT 32768.0
#define half_codes_scale piece_scale
uvec2 piece_half_codes(Piece piece, uint quad) { return e2m1_halves(word_of(piece.codes, quad), piece.high != 0); }

#define HAS_FAST_BYTES
uint piece_byte_codes(Piece piece, uint quad) { return e2m1_bytes(word_of(piece.codes, quad) >> (4 * piece.high)); }

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  return Piece(loaded[member & 2].scale, loaded[member & 2].codes, member % 2);
}
