// F16, BF16 and F32. A block is one value, and a row has to start at a whole piece.
#define IS_FLOAT
#define PIECE_WORDS (FORMAT == FORMAT_F32 ? 4 : 2)

layout(binding = BLOCKS_BINDING) readonly buffer Blocks { uvec4 block_words[]; };

struct Piece { uvec4 words[PIECE_WORDS]; };

Piece load_piece(uint first_block, uint index) {
  Piece piece;
  UNROLLED(i, PIECE_WORDS) piece.words[i] = block_words[(first_block / 16 + index) * PIECE_WORDS + i];
  return piece;
}

// Of 16-bit values.
uvec2 piece_pairs(Piece piece, uint quad) {
  const uvec4 words = quad < 2 ? piece.words[0] : piece.words[1];
  return quad % 2 == 0 ? words.xy : words.zw;
}

vec4 piece_values(Piece piece, uint quad) {
  const uvec2 pairs = piece_pairs(piece, quad);
#if FORMAT == FORMAT_F32
  return uintBitsToFloat(piece.words[quad]);
#elif FORMAT == FORMAT_BF16
  return uintBitsToFloat(uvec4(pairs << 16, pairs & 0xFFFF0000u).xzyw);
#else
  return vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y));
#endif
}

float piece_bound(Piece piece) {
  vec4 sizes = vec4(0.0);
  UNROLLED(quad, 4) sizes = max(sizes, abs(piece_values(piece, quad)));
  return max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
}

#if FORMAT == FORMAT_F16
#define VALUES_FIT_HALF
#endif
