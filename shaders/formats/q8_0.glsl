// Q8_0: 32 values in 34 bytes. An fp16 scale, then signed bytes.
#include <unaligned_blocks.glsl>

#define LARGEST_CODE 128.0
Piece load_piece(uint first_block, uint index) { return piece_at((first_block + index / 2) * 34, 2 + index % 2 * 16, 0); }
float piece_scale(Piece piece) { return unpackHalf2x16(piece.scale).x; }
ivec4 piece_codes(Piece piece, uint quad) { return ivec4(uvec4(piece.codes[quad]) << uvec4(24, 16, 8, 0)) >> 24; }
