// 256 weights of a row, which four neighbouring lanes hold, as fp16 in one unit. Where their pieces differ too much in
// size for that, they are taken in several bands, the largest first.
#include "half_weights.glsl"
#ifdef HAS_FAST_HALVES
#define USES_CODE_TABLE 0
// Codes in halves are tiny, and their scale has to be an fp16 too.
#define STEP_BITS 4
#else
#define USES_CODE_TABLE 1
#define STEP_BITS ROW_BITS
#endif
#include "code_table.glsl"

#if defined(FIXED_ROW_UNIT) || defined(HAS_SUB_SCALES)
#define HAS_BANDS 0
#else
#define HAS_BANDS 1
#endif

// In a band, a piece's scale is a normal fp16.
#define BAND_OCTAVES 7

// It has the pieces whose bounds, as bits, are from `least` to just under `limit`.
struct Band { float unit; uint least; uint limit; };

uint bound_bits(Piece piece) { return floatBitsToUint(piece_bound(piece)); }

Band next_band(Piece quartet[4], uint limit, inout bool has_smaller) {
#ifdef FIXED_ROW_UNIT
  return Band(FIXED_ROW_UNIT, 0, limit);
#else
  uint top = 0;
  UNROLLED(i, 4) top = max(top, HAS_BANDS == 0 || bound_bits(quartet[i]) < limit ? bound_bits(quartet[i]) : 0);
  top = max(top, subgroupShuffleXor(top, 1));
  top = max(top, subgroupShuffleXor(top, 2));
#ifdef HAS_SUB_SCALES
  // With the block's own digits in the unit, every piece's scale is exact in fp16.
  const float digits = uintBitsToFloat((floatBitsToUint(block_scale(quartet[0])) & 0x7FFFFFu) | 0x3F800000u);
  return Band(unit_for(uintBitsToFloat(top) / digits, STEP_BITS) * digits, 0, limit);
#else
  const float unit = unit_for(uintBitsToFloat(top), STEP_BITS);
  const uint least = floatBitsToUint(unit) > (BAND_OCTAVES + 1) << 23 ? floatBitsToUint(unit) - (BAND_OCTAVES << 23) : 0;
  UNROLLED(i, 4) has_smaller = has_smaller || (bound_bits(quartet[i]) > 0 && bound_bits(quartet[i]) < min(least, limit));
  return Band(unit, min(least, limit), limit);
#endif
#endif
}

uvec2 scaled_pairs(uvec2 pairs, float offset, float scale, float rest) {
  UNROLLED(i, 2) {
    const f16vec2 codes = unpackFloat2x16(pairs[i]) - float16_t(offset);
    pairs[i] = packFloat2x16(fma(codes, f16vec2(scale), f16vec2(rest)));
  }
  return pairs;
}

uvec2 band_weights(Piece piece, uint quad, Band band, bool live) {
  const bool is_in_band = HAS_BANDS == 0 || (bound_bits(piece) >= band.least && bound_bits(piece) < band.limit);
  const float gain = live && is_in_band ? 1.0 / band.unit : 0.0;
#if defined(FIXED_ROW_UNIT) || defined(IS_FLOAT)
  return half_weights(piece, quad, gain);
#elif defined(HAS_FAST_HALVES)
  return scaled_pairs(piece_half_codes(piece, quad), 0.0, half_codes_scale(piece) * gain * HALF_CODES_UNIT, -0.0);
#elif defined(HAS_CODE_TABLE)
  return as_half_pairs(float_codes(piece, quad) * (piece_scale(piece) * gain));
#else
  // Under the exponent of 1024, a signed byte with its sign turned is 1152 more than itself.
  const uint bytes = piece_byte_codes(piece, quad);
  const uvec2 pairs = (uvec2(bytes, bytes >> 8) & 0x00FF00FFu) ^ 0x64806480u;
  const float scale = piece_scale(piece);
#ifdef HAS_MINIMUM
  // Counted from the code nearest to zero, so that a small weight is no difference of two rounded large ones.
  const float zero = scale == 0.0 ? 0.0 : clamp(round(-piece_minimum(piece) / scale), 0.0, LARGEST_CODE);
  return scaled_pairs(pairs, 1152.0 + zero, scale * gain, fma(zero, scale, piece_minimum(piece)) * gain);
#else
  return scaled_pairs(pairs, 1152.0 + CODE_BIAS, scale * gain, -0.0);
#endif
#endif
}
