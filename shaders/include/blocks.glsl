// Decodes ggml's block formats. Define FORMAT as the ggml type ID and BLOCKS_BINDING before including this.
//
// The unit is a piece: 16 consecutive values with one scale. A format gives
//   Piece load_piece(first_block, index)   the raw bits of a row's index-th piece
//   float piece_scale(piece)
//   ivec4 piece_codes(piece, quad)         values 4 * quad to 4 * quad + 3, as integers that the scale multiplies
//   LARGEST_CODE                           the largest magnitude of those integers
// and may replace the general forms at the end of this file with faster ones.
#define FORMAT_Q4_0 2
#define FORMAT_Q8_0 8
#define FORMAT_MXFP4 39
#define FORMAT_NVFP4 40

uvec4 low_nibbles(uint word) { return (uvec4(word) >> uvec4(0, 8, 16, 24)) & 15; }

// Twice the value of each 4-bit float, which makes them whole numbers. Code 8 is +0.
ivec4 doubled_e2m1(uvec4 codes) {
  const ivec4 magnitude = ivec4((uvec4(0xC8643210u) >> (4 * (codes & 7))) & 15);
  return mix(magnitude, -magnitude, greaterThan(codes, uvec4(7)));
}

#if FORMAT == FORMAT_NVFP4
#define LARGEST_CODE 12.0
struct Block { uint scales; uint codes[8]; };
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { Block blocks[]; };

// The scale is the top byte of its word; the other bytes are garbage.
struct Piece { uvec2 codes; uint scale; };

Piece load_piece(uint first_block, uint index) {
  const uint block = first_block + index / 4;
  const uint sub = index % 4;
  return Piece(uvec2(blocks[block].codes[2 * sub], blocks[block].codes[2 * sub + 1]), blocks[block].scales << (24 - 8 * sub));
}

// An E4M3 byte, moved into place, is an fp16 that is 256 times too small. 0x7F is zero here, not NaN.
uint scale_bits(Piece piece) { return int(piece.scale) >= 0x7F000000 ? 0 : (piece.scale >> 17) & 0x3F80; }

// By way of fp32's exponent, since a device may flush fp16 denormals.
float piece_scale(Piece piece) {
  const uint bits = scale_bits(piece);
  return bits < 0x400 ? float(bits) / 131072.0 : uintBitsToFloat((bits << 13) + (119u << 23));
}

// The two nibbles of a byte are eight values apart.
uvec4 piece_nibbles(Piece piece, uint quad) { return low_nibbles((quad % 2 == 0 ? piece.codes.x : piece.codes.y) >> (quad / 2 * 4)); }
ivec4 piece_codes(Piece piece, uint quad) { return doubled_e2m1(piece_nibbles(piece, quad)); }

// A 4-bit float's three low bits at bit 9 of an fp16, under its sign, are its value over 2^14.
#define HAS_FAST_HALVES
#define HALF_CODES_UNIT (256.0 * 16384.0)
float half_codes_scale(Piece piece) { return unpackHalf2x16(scale_bits(piece)).x; }

// Four scales at once, as fp16 pairs in the order (0, 2), (1, 3). Scale 3 is this piece's, and the others are of the
// pieces before it, as far as its block has any.
uvec2 half_codes_scales(Piece piece) {
  // One more turns a 0x7F into 0x80, whose top bit is ignored.
  const uint zeros = ((piece.scale & 0x7F7F7F7Fu) + 0x01010101u) & ~piece.scale & 0x80808080u;
  const uint kept = piece.scale + (zeros >> 7);
  return uvec2(kept << 7, kept >> 1) & 0x3F803F80u;
}

// The addition carries each sign to the top of its byte. SHIFT_BY_MULTIPLYING spares NVIDIA's logic unit, its busiest,
// with factors that the compiler cannot see: it needs a dispatch that is one deep.
uvec2 piece_half_codes(Piece piece, uint quad) {
  const uint word = piece.codes[quad % 2];
  const uint low = word & 0x0F0F0F0Fu;
#if SHIFT_BY_MULTIPLYING
  const uint zero = gl_LocalInvocationID.x * gl_WorkGroupID.z;
  const uint spread = (quad < 2 ? low * (2 + zero) : (word - low) >> 3) + 0x70707070u;
  return uvec2(spread * (256 + zero), spread) & 0x8E008E00u;
#else
  // High nibbles have their signs in place, so only the magnitudes move.
  const uint spread = quad < 2 ? low * 2 + 0x70707070u : (word & 0xF1F1F1F1u) | ((word >> 3) & 0x0E0E0E0Eu);
  return uvec2(spread << 8, spread) & 0x8E008E00u;
#endif
}

// Magnitudes 0 to 7 become 0, 1, 2, 3, 4, 6, 8, 12 in all four bytes at once; the bias keeps borrows within a byte.
#define HAS_FAST_BYTES
uint piece_byte_codes(Piece piece, uint quad) {
  const uint word = piece.codes[quad % 2] >> (quad / 2 * 4);
  const uint extra = word & (((word >> 2) & 0x01010101u) * 3);
  const uint magnitude = (word & 0x07070707u) + extra + (extra & (extra << 1) & 0x02020202u);
  const uint negative = magnitude & (((word >> 3) & 0x01010101u) * 15);
  return (0x80808080u + magnitude - 2 * negative) ^ 0x80808080u;
}

#else
// These blocks hold 32 values and are not aligned to words.
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { uint block_words[]; };

uint word_at(uint byte) {
  const uint shift = byte % 4 * 8;
  return shift == 0 ? block_words[byte / 4] : block_words[byte / 4] >> shift | block_words[byte / 4 + 1] << (32 - shift);
}

struct Piece { uvec4 codes; uint scale; };

Piece piece_at(uint block_byte, uint codes_offset, uint shift) {
  const uint at = block_byte + codes_offset;
  return Piece(uvec4(word_at(at), word_at(at + 4), word_at(at + 8), word_at(at + 12)) >> shift, word_at(block_byte));
}

#if FORMAT == FORMAT_MXFP4
#define LARGEST_CODE 12.0
Piece load_piece(uint first_block, uint index) { return piece_at((first_block + index / 2) * 17, 1, index % 2 * 4); }
float piece_scale(Piece piece) {
  const uint exponent = piece.scale & 0xFF;
  return uintBitsToFloat(exponent < 2 ? 0x00200000u << exponent : (exponent - 1) << 23);
}
ivec4 piece_codes(Piece piece, uint quad) { return doubled_e2m1(low_nibbles(piece.codes[quad])); }

#elif FORMAT == FORMAT_Q4_0
#define LARGEST_CODE 8.0
Piece load_piece(uint first_block, uint index) { return piece_at((first_block + index / 2) * 18, 2, index % 2 * 4); }
float piece_scale(Piece piece) { return unpackHalf2x16(piece.scale).x; }
ivec4 piece_codes(Piece piece, uint quad) { return ivec4(low_nibbles(piece.codes[quad])) - 8; }

#elif FORMAT == FORMAT_Q8_0
#define LARGEST_CODE 128.0
Piece load_piece(uint first_block, uint index) { return piece_at((first_block + index / 2) * 34, 2 + index % 2 * 16, 0); }
float piece_scale(Piece piece) { return unpackHalf2x16(piece.scale).x; }
ivec4 piece_codes(Piece piece, uint quad) { return ivec4(uvec4(piece.codes[quad]) << uvec4(24, 16, 8, 0)) >> 24; }
#endif
#endif

vec4 piece_values(Piece piece, uint quad) { return vec4(piece_codes(piece, quad)) * piece_scale(piece); }

// The codes as fp16 pairs in the order (0, 2), (1, 3), which is the one that costs NVFP4 least; half_codes_scale
// and HALF_CODES_UNIT multiply them.
#ifndef HAS_FAST_HALVES
#define HALF_CODES_UNIT 128.0
float half_codes_scale(Piece piece) { return piece_scale(piece); }
uvec2 piece_half_codes(Piece piece, uint quad) {
  const vec4 codes = vec4(piece_codes(piece, quad)) / 128.0;
  return uvec2(packHalf2x16(codes.xz), packHalf2x16(codes.yw));
}
#endif

// The codes as four signed bytes; piece_scale multiplies them.
#ifndef HAS_FAST_BYTES
uint piece_byte_codes(Piece piece, uint quad) {
  const uvec4 bytes = (uvec4(piece_codes(piece, quad)) & 0xFF) << uvec4(0, 8, 16, 24);
  return bytes.x | bytes.y | bytes.z | bytes.w;
}
#endif
