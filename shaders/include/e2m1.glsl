// 4-bit floats. The format gives piece_nibbles(piece, quad).
#ifndef SHIFT_BY_MULTIPLYING
#define SHIFT_BY_MULTIPLYING 0  // 1 spares NVIDIA's logic unit, its busiest. Needs a dispatch that is one deep.
#endif

#define LARGEST_CODE 12.0
#define HAS_CODE_TABLE

// Twice the value of each, which makes them whole numbers. Code 8 is +0.
ivec4 nibble_codes(uvec4 nibbles) {
  const ivec4 magnitude = ivec4((uvec4(0xC8643210u) >> (4 * (nibbles & 7))) & 15);
  return mix(magnitude, -magnitude, greaterThan(nibbles, uvec4(7)));
}

// The low or the high nibbles of a word as fp16 pairs, in the order (0, 2), (1, 3). A nibble's three low bits at bit 9
// of an fp16, under its sign, are its value over 2^14. The addition carries each sign to the top of its byte.
uvec2 e2m1_halves(uint word, bool high) {
  const uint low = word & 0x0F0F0F0Fu;
#if SHIFT_BY_MULTIPLYING
  // The compiler cannot see that this is zero, so it keeps the multiplications.
  const uint zero = gl_LocalInvocationID.x * gl_WorkGroupID.z;
  const uint spread = (high ? (word - low) >> 3 : low * (2 + zero)) + 0x70707070u;
  return uvec2(spread * (256 + zero), spread) & 0x8E008E00u;
#else
  // High nibbles have their signs in place, so only the magnitudes move.
  const uint spread = high ? (word & 0xF1F1F1F1u) | ((word >> 3) & 0x0E0E0E0Eu) : low * 2 + 0x70707070u;
  return uvec2(spread << 8, spread) & 0x8E008E00u;
#endif
}

// Magnitudes 0 to 7 become 0, 1, 2, 3, 4, 6, 8, 12 in all four low nibbles at once; the bias keeps borrows within a byte.
uint e2m1_bytes(uint word) {
  const uint extra = word & (((word >> 2) & 0x01010101u) * 3);
  const uint magnitude = (word & 0x07070707u) + extra + (extra & (extra << 1) & 0x02020202u);
  const uint negative = magnitude & (((word >> 3) & 0x01010101u) * 15);
  return (0x80808080u + magnitude - 2 * negative) ^ 0x80808080u;
}
