// Q2_K: 256 values in 84 bytes. A byte for each piece, with its sub-scale under its sub-minimum; codes of two bits, 128
// of them to each 32 bytes; an fp16 scale and minimum.
#define BLOCK_BYTES 84
#define LARGEST_CODE 3.0
#define CODE_BIAS 0
#define HAS_MINIMUM
#include <super_blocks.glsl>
#include <unaligned_blocks.glsl>

struct Piece { Short scale; Short minimum; Short sub_scales; Window codes; uint shift; };

Piece piece_at(uint block, uint quartet, uint member) {
  const Place start = place_of(block);
  return Piece(load_short(after(start, 80)), load_short(after(start, 82)), load_short(after(start, 4 * quartet + member)),
               load_window(after(start, 16 + quartet / 2 * 32 + member % 2 * 16)), quartet % 2 * 4 + member / 2 * 2);
}

float block_scale(Piece piece) { return half_of(piece.scale); }
float piece_scale(Piece piece) { return block_scale(piece) * float(bits_of(piece.sub_scales) & 15); }
float piece_minimum(Piece piece) { return -half_of(piece.minimum) * float(bits_of(piece.sub_scales) >> 4 & 15); }
uint piece_byte_codes(Piece piece, uint quad) { return word_of(piece.codes, quad) >> piece.shift & 0x03030303u; }
