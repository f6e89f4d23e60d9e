// Q4_0: 32 values in 18 bytes. An fp16 scale, then codes plus 8: the first piece in the low nibbles.
#include <unaligned_blocks.glsl>

#define LARGEST_CODE 8.0
Piece load_piece(uint first_block, uint index) { return piece_at((first_block + index / 2) * 18, 2, index % 2 * 4); }
float piece_scale(Piece piece) { return unpackHalf2x16(piece.scale).x; }
ivec4 piece_codes(Piece piece, uint quad) { return ivec4(low_nibbles(piece.codes[quad])) - 8; }
