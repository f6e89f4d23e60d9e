// Weights as fp16 for the matrix units, in the order of as_half_pairs. `gain` is the inverse of their row's unit, or
// zero for no weights at all.
#if FORMAT == FORMAT_F16 && !ACC16
#define FIXED_ROW_UNIT 1.0
#define gain_of_row inverse_of
uvec2 half_weights(Piece piece, uint quad, float gain) { return gain != 0.0 ? piece_pairs(piece, quad) : uvec2(0); }
#elif defined(FIXED_ROW_UNIT)
#define gain_of_row inverse_of
uvec2 half_weights(Piece piece, uint quad, float gain) {
  const f16vec2 scale = unpackFloat2x16(gain != 0.0 ? half_codes_scale_twice(piece) : 0) * float16_t(HALF_CODES_UNIT / FIXED_ROW_UNIT);
  const uvec2 codes = piece_half_codes(piece, quad);
  return uvec2(packFloat2x16(unpackFloat2x16(codes.x) * scale), packFloat2x16(unpackFloat2x16(codes.y) * scale));
}
#else
float gain_of_row(float unit) { return unit == 0.0 ? 0.0 : inverse_of(unit); }
uvec2 half_weights(Piece piece, uint quad, float gain) {
#ifdef IS_FLOAT
  vec4 values = piece_values(piece, quad) * gain;
#else
  vec4 values = vec4(piece_codes(piece, quad)) * (piece_scale(piece) * gain);
#endif
#ifdef HAS_MINIMUM
  values += piece_minimum(piece) * gain;
#endif
  return as_half_pairs(values);
}
#endif

// Eight values: side 0 or 1 of a piece.
uvec4 half_weights_side(Piece piece, uint side, float gain) {
  return uvec4(half_weights(piece, 2 * side, gain), half_weights(piece, 2 * side + 1, gain));
}
