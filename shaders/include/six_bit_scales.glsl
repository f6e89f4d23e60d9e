// The first 16 bytes of Q4_K and Q5_K: an fp16 scale and minimum, then eight sub-scales and eight sub-minimums of six
// bits. The format gives a Piece with `head`, `quartet` and `high`, which says that it is in the quartet's second half.
#define HAS_MINIMUM
#define PIECES_PER_SCALE 2

// A quartet's two sub-scales, then its two sub-minimums. Those of quartets 2 and 3 have their high bits atop the others.
uint sub_scales(Piece piece) {
  const uvec3 words = piece.head.yzw >> (piece.quartet % 2 * 16);
  const uint first = (words.x & 0xFFFF) | words.y << 16;
  const uint last = (words.z & 0x0F0F) | (words.z << 12 & 0x0F0F0000u) | (first >> 2 & 0x30303030u);
  return mix(last, first & 0x3F3F3F3Fu, piece.quartet < 2);
}

float block_scale(Piece piece) { return unpackHalf2x16(piece.head.x).x; }
float piece_scale(Piece piece) { return block_scale(piece) * float(bitfieldExtract(sub_scales(piece), int(8 * piece.high), 8)); }
float piece_minimum(Piece piece) { return -unpackHalf2x16(piece.head.x).y * float(bitfieldExtract(sub_scales(piece), int(16 + 8 * piece.high), 8)); }
