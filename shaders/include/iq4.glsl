// The sixteen unevenly spaced codes of IQ4_NL and IQ4_XS. The format gives piece_nibbles(piece, quad).
#define LARGEST_CODE 127.0
#define HAS_CODE_TABLE

ivec4 nibble_codes(uvec4 nibbles) {
  const bvec4 odd = notEqual(nibbles & 4, uvec4(0));
  const uvec4 negative = mix(uvec4(0xBFAD9881u), uvec4(0xF6EADDCFu), odd);
  const uvec4 positive = mix(uvec4(0x26190D01u), uvec4(0x71594535u), odd);
  return ivec4(mix(negative, positive, greaterThan(nibbles, uvec4(7))) << (24 - 8 * (nibbles & 3))) >> 24;
}
