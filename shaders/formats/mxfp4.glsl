// MXFP4: 32 values in 17 bytes. An E8M0 scale, then 4-bit floats: the first piece in the low nibbles.
#include <unaligned_blocks.glsl>

#define LARGEST_CODE 12.0
Piece load_piece(uint first_block, uint index) { return piece_at((first_block + index / 2) * 17, 1, index % 2 * 4); }
float piece_scale(Piece piece) {
  const uint exponent = piece.scale & 0xFF;
  return uintBitsToFloat(exponent < 2 ? 0x00200000u << exponent : (exponent - 1) << 23);
}
ivec4 piece_codes(Piece piece, uint quad) { return doubled_e2m1(low_nibbles(piece.codes[quad])); }
