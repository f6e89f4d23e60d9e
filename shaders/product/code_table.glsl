// Codes as floats: with USES_CODE_TABLE from a table in shared memory, if the format has one.
#if USES_CODE_TABLE && defined(HAS_CODE_TABLE)
shared float code_table[16];

void prepare_decoding() {
  for (uint code = thread_index(); code < 16; code += WG) code_table[code] = float(nibble_codes(uvec4(code)).x);
  barrier();
}

vec4 float_codes(Piece piece, uint quad) {
  const uvec4 codes = piece_nibbles(piece, quad);
  return vec4(code_table[codes.x], code_table[codes.y], code_table[codes.z], code_table[codes.w]);
}
#else
void prepare_decoding() {}
#define float_codes(piece, quad) vec4(piece_codes(piece, quad))
#endif
