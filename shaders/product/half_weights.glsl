// Weights as fp16 for the matrix units, in the order of piece_half_codes, and HALF_WEIGHT_UNIT times too small.
#if FORMAT == FORMAT_NVFP4
// One multiplication then finishes the decoding, and every value is still exact.
#define HALF_WEIGHT_UNIT 128.0

uvec2 half_weights(Piece piece, uint quad, bool live) {
  const f16vec2 scale = unpackFloat2x16(live ? scale_bits(piece) * 0x10001u : 0) * float16_t(32768.0);
  const uvec2 codes = piece_half_codes(piece, quad);
  return uvec2(packFloat2x16(unpackFloat2x16(codes.x) * scale), packFloat2x16(unpackFloat2x16(codes.y) * scale));
}
#else
#define HALF_WEIGHT_UNIT 1.0

uvec2 half_weights(Piece piece, uint quad, bool live) {
  const vec4 values = live ? piece_values(piece, quad) : vec4(0.0);
  return uvec2(packHalf2x16(values.xz), packHalf2x16(values.yw));
}
#endif

// Eight values: side 0 or 1 of a piece.
uvec4 half_weights_side(Piece piece, uint side, bool live) {
  return uvec4(half_weights(piece, 2 * side, live), half_weights(piece, 2 * side + 1, live));
}
