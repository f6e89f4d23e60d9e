// Q6_K: 256 values in 210 bytes. The low four bits of each code plus 32, 128 of them to each 64 bytes; their high two,
// to each 32 bytes; a signed sub-scale for each piece; an fp16 scale. Every second piece shares its bytes.
#define BLOCK_BYTES 210
#define LARGEST_CODE 32.0
#define CODE_BIAS 32
#define QUARTET_STRIDE 2
#include <super_blocks.glsl>
#include <unaligned_blocks.glsl>

struct Piece { Short scale; Short sub_scales; Window lows; Window highs; uint odd; uint member; };

Piece piece_at(uint block, uint quartet, uint member) {
  const uint side = quartet / 2;
  const uint odd = quartet % 2;
  const Place start = place_of(block);
  return Piece(load_short(after(start, 208)), load_short(after(after(start, 192 + 8 * side), 2 * member)),
               load_window(after(after(start, 64 * side + 16 * odd), member % 2 * 32), true),
               load_window(after(start, 128 + 32 * side + 16 * odd), true), odd, member);
}

float block_scale(Piece piece) { return half_of(piece.scale); }
float piece_scale(Piece piece) { return block_scale(piece) * float(bitfieldExtract(int(bits_of(piece.sub_scales)), int(8 * piece.odd), 8)); }

uint piece_byte_codes(Piece piece, uint quad) {
  const uint highs = word_of(piece.highs, quad);
  const uint moved = piece.member == 3 ? highs >> 2 : highs << (4 - 2 * min(piece.member, 2));
  return (word_of(piece.lows, quad) >> (piece.member / 2 * 4) & 0x0F0F0F0Fu) | (moved & 0x30303030u);
}
