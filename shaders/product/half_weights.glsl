// Weights as fp16 for the matrix units, in the order of piece_half_codes. `gain` is the inverse of their row's unit, or
// zero for no weights at all.
#if FORMAT == FORMAT_NVFP4
// In this unit every weight is exact and at most 21, and one multiplication finishes the decoding.
#define FIXED_ROW_UNIT 128.0
uvec2 half_weights(Piece piece, uint quad, float gain) {
  const f16vec2 scale = unpackFloat2x16(gain != 0.0 ? scale_bits(piece) * 0x10001u : 0) * float16_t(32768.0);
  const uvec2 codes = piece_half_codes(piece, quad);
  return uvec2(packFloat2x16(unpackFloat2x16(codes.x) * scale), packFloat2x16(unpackFloat2x16(codes.y) * scale));
}
#else
uvec2 half_weights(Piece piece, uint quad, float gain) {
  const vec4 values = vec4(piece_codes(piece, quad)) * (piece_scale(piece) * gain);
  return uvec2(packHalf2x16(values.xz), packHalf2x16(values.yw));
}
#endif

// Eight values: side 0 or 1 of a piece.
uvec4 half_weights_side(Piece piece, uint side, float gain) {
  return uvec4(half_weights(piece, 2 * side, gain), half_weights(piece, 2 * side + 1, gain));
}
