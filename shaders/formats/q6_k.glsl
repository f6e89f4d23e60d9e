// Q6_K: 256 values in 210 bytes. The low four bits of each code plus 32, 128 of them to each 64 bytes; their high two,
// to each 32 bytes; a signed sub-scale for each piece; an fp16 scale. Every second piece shares its bytes.
#define BLOCK_BYTES 210
#define LARGEST_CODE 32.0
#define CODE_BIAS 32
#define QUARTET_STRIDE 2
#define QUARTET_PAIRS 12
#include <super_blocks.glsl>
#include <unaligned_blocks.glsl>

struct Piece { Short scale; Short sub_scales; Window lows; Window highs; uint odd; uint member; };

#if WIDE_LOADS
// Three pairs each for two windows of lows, one of highs, and the scales.
Loaded piece_at(uint block, uint quartet, uint member) {
  const uint first = block * BLOCK_BYTES / 8;
  const uint lows = first + quartet / 2 * 8 + quartet % 2 * 2;
  const uvec4 starts = uvec4(lows, lows + 4, first + 16 + 2 * quartet, first + 24);
  Loaded loaded;
  UNROLLED(i, QUARTET_PAIRS) loaded.pairs[i] = word_pairs[starts[i / 3] + i % 3];
  loaded.skipped = block * BLOCK_BYTES % 8;
  loaded.quartet = quartet;
  return loaded;
}

Window window_at(uint first, uint shift) {
  return Window(uvec4(block_words[first], block_words[first + 1], block_words[first + 2], block_words[first + 3]), block_words[first + 4], shift);
}

Piece wide_member(Loaded loaded, const uint member) {
  const uint shift = loaded.skipped % 4 * 8;
  const Window sub_scales = window_at(18, shift);
  const uint own = mix(word_of(sub_scales, member / 2), word_of(sub_scales, 2 + member / 2), loaded.quartet >= 2);
  return Piece(Short(block_words[22], shift), Short(own, member % 2 * 16), window_at(member % 2 * 6, shift), window_at(12, shift), loaded.quartet % 2, member);
}
#else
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
#endif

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
