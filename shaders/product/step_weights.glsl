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

// Turned, it makes a signed byte 128 more than itself.
#define SIGN_BIT (LARGEST_CODE > 127.0 ? 128 : 0)

// In a band, a piece's scale is a normal fp16.
#define BAND_OCTAVES 7

// It has the pieces whose bounds, as bits, are from `least` to just under `limit`.
struct Band { float unit; uint least; uint limit; };

uint bound_bits(Piece piece) { return floatBitsToUint(piece_bound(piece)); }

// Nothing here branches, since a compiler then works out again for each matrix what a piece's weights share.
bool is_within(uint bound, uint least, uint limit) { return bound - least < limit - least; }

Band next_band(Piece quartet[4], uint limit, inout bool has_smaller) {
#ifdef FIXED_ROW_UNIT
  return Band(FIXED_ROW_UNIT, 0, limit);
#else
  uint bounds[4 / PIECES_PER_SCALE], top = 0;
  UNROLLED(i, 4 / PIECES_PER_SCALE) {
    bounds[i] = bound_bits(quartet[i * PIECES_PER_SCALE]);
    top = max(top, HAS_BANDS == 0 ? bounds[i] : mix(0u, bounds[i], bounds[i] < limit));
  }
  top = max(top, subgroupShuffleXor(top, 1));
  top = max(top, subgroupShuffleXor(top, 2));
#ifdef HAS_SUB_SCALES
  // With the block's own digits in the unit, every piece's scale is exact in fp16.
  const float digits = uintBitsToFloat((floatBitsToUint(block_scale(quartet[0])) & 0x7FFFFFu) | 0x3F800000u);
  return Band(unit_for(uintBitsToFloat(top) / digits, STEP_BITS) * digits, 0, limit);
#else
  const float unit = unit_for(uintBitsToFloat(top), STEP_BITS);
  const uint least = min(limit, mix(0u, floatBitsToUint(unit) - (BAND_OCTAVES << 23), floatBitsToUint(unit) > (BAND_OCTAVES + 1) << 23));
  UNROLLED(i, 4 / PIECES_PER_SCALE) has_smaller = any(bvec2(has_smaller, is_within(bounds[i], 1, max(least, 1))));
  return Band(unit, least, limit);
#endif
#endif
}

// What turns a piece's codes into its weights in a band: (code - offset) * scale + rest.
struct Scaling { float gain; f16vec2 offset; f16vec2 scale; f16vec2 rest; };

Scaling band_scaling(Piece piece, Band band, bool live) {
  const bool is_in_band = HAS_BANDS == 0 || is_within(bound_bits(piece), band.least, band.limit);
  const float gain = mix(0.0, 1.0 / band.unit, all(bvec2(live, is_in_band)));
  float offset = 0.0, scale = 0.0, rest = -0.0;
#if defined(FIXED_ROW_UNIT) || defined(IS_FLOAT)
#elif defined(HAS_FAST_HALVES)
  scale = half_codes_scale(piece) * gain * HALF_CODES_UNIT;
#elif defined(HAS_CODE_TABLE)
  return Scaling(piece_scale(piece) * gain, f16vec2(0.0), f16vec2(0.0), f16vec2(0.0));
#else
  scale = piece_scale(piece) * gain;
  offset = 1024.0 + CODE_BIAS + SIGN_BIT;
#ifdef HAS_MINIMUM
  // Counted from the code nearest to zero, so that a small weight is no difference of two rounded large ones.
  const float nearest = clamp(round(-piece_minimum(piece) / piece_scale(piece)), 0.0, LARGEST_CODE);
  const float zero = mix(nearest, 0.0, piece_scale(piece) == 0.0);
  offset += zero;
  rest = fma(zero, piece_scale(piece), piece_minimum(piece)) * gain;
#endif
#endif
  return Scaling(gain, f16vec2(offset), f16vec2(scale), f16vec2(rest));
}

uvec2 band_weights(Piece piece, uint quad, Scaling scaling) {
#if defined(FIXED_ROW_UNIT) || defined(IS_FLOAT)
  return half_weights(piece, quad, scaling.gain);
#elif defined(HAS_CODE_TABLE) && !defined(HAS_FAST_HALVES)
  return as_half_pairs(float_codes(piece, quad) * scaling.gain);
#else
#ifdef HAS_FAST_HALVES
  uvec2 pairs = piece_half_codes(piece, quad);
#else
  // Under the exponent of 1024 a byte is 1024 more than itself. The compiler cannot see that z is zero, so it keeps the
  // exponent in a register, and one instruction applies both constants.
  const uint bytes = piece_byte_codes(piece, quad);
  uvec2 pairs = (uvec2(bytes, bytes >> 8) & 0x00FF00FFu) ^ ((0x6400u + SIGN_BIT) * 0x10001u + gl_WorkGroupID.z);
#endif
  UNROLLED(i, 2) pairs[i] = packFloat2x16(fma(unpackFloat2x16(pairs[i]) - scaling.offset, scaling.scale, scaling.rest));
  return pairs;
#endif
}
