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
  // Whole words go apart from the bytes, so that all windows have one shift.
  const uint word = block * BLOCK_BYTES / 4;
  const uint bytes = block % 2 * 2;
  return Piece(load_short(Place(word + 52, bytes)), load_short(Place(word + 48 + 2 * side + member / 2, bytes + member % 2 * 2)),
               load_window(Place(word + 16 * side + 4 * odd + member % 2 * 8, bytes)),
               load_window(Place(word + 32 + 8 * side + 4 * odd, bytes)), odd, member);
}

float block_scale(Piece piece) { return half_of(piece.scale); }
float piece_scale(Piece piece) { return block_scale(piece) * float(bitfieldExtract(int(bits_of(piece.sub_scales)), int(8 * piece.odd), 8)); }

uint piece_byte_codes(Piece piece, uint quad) {
  const uint highs = word_of(piece.highs, quad);
  const uint moved = piece.member == 3 ? highs >> 2 : highs << (4 - 2 * min(piece.member, 2));
  return (word_of(piece.lows, quad) >> (piece.member / 2 * 4) & 0x0F0F0F0Fu) | (moved & 0x30303030u);
}

#define HAS_SHARED_LOADS
Piece shared_member(Piece loaded[4], const uint member) {
  Piece piece = Piece(loaded[0].scale, loaded[member].sub_scales, loaded[member % 2].lows, loaded[0].highs, loaded[0].odd, member);
  piece.lows.shift = piece.highs.shift;
  return piece;
}
