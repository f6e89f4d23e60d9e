// The dot product of a piece with 16 activations, four ways. Each side is made ready once and used many times.
#define METHOD_FLOAT_TABLE 0  // fp32; codes from a table in shared memory if the format has one, else from integers.
#define METHOD_FLOAT_BITS 1   // fp32; codes by moving bits.
#define METHOD_HALF 2         // fp16 pairs within the piece; codes by moving bits.
#define METHOD_BYTES 3        // Integer dot products, with the activations in 8 bits under one scale per piece.

#ifndef METHOD
#define METHOD METHOD_FLOAT_BITS  // Which of them.
#endif

#if METHOD == METHOD_HALF
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#elif METHOD == METHOD_BYTES
#extension GL_EXT_integer_dot_product : require
#endif
#include "units.glsl"

#define IN_FLOATS (METHOD == METHOD_FLOAT_TABLE || METHOD == METHOD_FLOAT_BITS)

// Moving bits into floats gains nothing for a format that has no such trick.
#if METHOD == METHOD_FLOAT_BITS && defined(HAS_FAST_HALVES)
#define FLOATS_FROM_HALVES 1
#else
#define FLOATS_FROM_HALVES 0
#endif

#if IN_FLOATS
struct Operand { vec4 quads[4]; float scale; };
#elif METHOD == METHOD_HALF
struct Operand { f16vec2 pairs[8]; float scale; };
#elif defined(HAS_MINIMUM)
struct Operand { int quads[4]; float scale; float code_scale; float minimum; };
#else
struct Operand { int quads[4]; float scale; };
#endif

#define USES_CODE_TABLE (METHOD == METHOD_FLOAT_TABLE)
#include "code_table.glsl"

#if defined(HAS_MINIMUM) || defined(IS_FLOAT)
// Floats take the minimum in at once. Added afterwards, it would have to cancel a rounded sum wherever a weight is small.
Operand ready_weights(Piece piece) {
  Operand w;
  w.scale = 1.0;
#if IN_FLOATS
  UNROLLED(quad, 4) w.quads[quad] = piece_values(piece, quad);
#elif METHOD == METHOD_HALF
  const float unit = 2.0 * unit_for(piece_bound(piece), 1);
  w.scale = unit / HALF_CODES_UNIT;
  UNROLLED(quad, 4) {
    const uvec2 pairs = as_half_pairs(piece_values(piece, quad) * inverse_of(unit));
    UNROLLED(i, 2) w.pairs[2 * quad + i] = unpackFloat2x16(pairs[i]);
  }
#else
  w.code_scale = piece_scale(piece);
  w.minimum = piece_minimum(piece);
  UNROLLED(quad, 4) w.quads[quad] = int(piece_byte_codes(piece, quad));
#endif
  return w;
}
#else
Operand ready_weights(Piece piece) {
  Operand w;
  w.scale = FLOATS_FROM_HALVES == 1 ? half_codes_scale(piece) * HALF_CODES_UNIT
            : METHOD == METHOD_HALF   ? half_codes_scale(piece)
                                      : piece_scale(piece);
  UNROLLED(quad, 4) {
#if FLOATS_FROM_HALVES
    const uvec2 pairs = piece_half_codes(piece, quad);
    w.quads[quad].xzyw = vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y));
#elif IN_FLOATS
    w.quads[quad] = float_codes(piece, quad);
#elif METHOD == METHOD_HALF
    const uvec2 pairs = piece_half_codes(piece, quad);
    UNROLLED(i, 2) w.pairs[2 * quad + i] = unpackFloat2x16(pairs[i]);
#else
    w.quads[quad] = int(piece_byte_codes(piece, quad));
#endif
  }
  return w;
}
#endif

Operand ready_activations(vec4 quads[4]) {
  Operand x;
#if IN_FLOATS
  x.quads = quads;
  x.scale = 1.0;
#elif METHOD == METHOD_HALF
  // No code is over one, so no sum passes 2^15. Codes may be tiny, so the activations are made as large as that allows.
  const float unit = unit_for(size_of(quads), 15);
  x.scale = unit * HALF_CODES_UNIT;
  UNROLLED(quad, 4) {
    const uvec2 pairs = as_half_pairs(quads[quad] * inverse_of(unit));
    UNROLLED(i, 2) x.pairs[2 * quad + i] = unpackFloat2x16(pairs[i]);
  }
#else
  const vec4 sizes = max(max(abs(quads[0]), abs(quads[1])), max(abs(quads[2]), abs(quads[3])));
  // Never zero, since it is divided by.
  const float largest = max(max(max(sizes.x, sizes.y), max(sizes.z, sizes.w)), 1e-30);
  // Bytes cannot hold a NaN, so the scale does.
  x.scale = isnan(size_of(quads)) ? uintBitsToFloat(0x7FC00000u) : largest / 127.0;
  UNROLLED(quad, 4) x.quads[quad] = int(packSnorm4x8(quads[quad] * (1.0 / largest)));
#endif
  return x;
}

// w.scale multiplies the result.
float piece_dot(Operand w, Operand x) {
#if IN_FLOATS
  float sum = -0.0;
  UNROLLED(i, 16) sum = fma(w.quads[i / 4][i % 4], x.quads[i / 4][i % 4], sum);
  return sum;
#elif METHOD == METHOD_HALF
  f16vec2 sum = w.pairs[0] * x.pairs[0];
  UNROLLED(i, 7) sum = fma(w.pairs[i + 1], x.pairs[i + 1], sum);
  return float(sum.x + sum.y) * x.scale;
#else
  int x_sum = 0;
  UNROLLED(quad, 4) x_sum += dotPacked4x8EXT(0x01010101, x.quads[quad]);
  int sum = -CODE_BIAS * x_sum;
  UNROLLED(quad, 4) sum += dotPacked4x8EXT(w.quads[quad], x.quads[quad]);
#ifdef HAS_MINIMUM
  // Precise, so that both products are rounded alike, and weights of zero give zero.
  precise const float total = float(sum) * w.code_scale + float(x_sum) * w.minimum;
  return total * x.scale;
#else
  return float(sum) * x.scale;
#endif
#endif
}
