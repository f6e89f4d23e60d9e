// What attention on matrix units needs to keep its operands within fp16.
#ifndef TERMS
#define TERMS 2  // 2 adds what rounding to fp16 took from queries and quantised keys, since large scores magnify it.
#endif
#ifndef UNIT_PARTS
#define UNIT_PARTS 16  // The parts that units.comp ran in, or 0 if it did not.
#endif

#define KEY_TERMS (K_FORMAT == FORMAT_F16 ? 1 : TERMS)
#define HAS_UNITS (UNIT_PARTS > 0 && (K_FORMAT != FORMAT_F16 || V_FORMAT != FORMAT_F16))
// Weights are rounded to fp16 at 2^LIFT, which keeps the many small ones of a long context out of the denormals.
#define LIFT 11.0

#if HAS_UNITS
layout(binding = 6 + IN_PARTS) readonly buffer Units { vec4 largest_scales[]; };
#endif

// A power of two under which this magnitude is high in fp16's range.
float unit_for(float largest) { return uintBitsToFloat(clamp(floatBitsToUint(largest) >> 23, 15, 254) - 14 << 23); }

// packHalf2x16 may truncate, which would shrink every operand alike.
vec4 rounded(vec4 quad) { return uintBitsToFloat(floatBitsToUint(quad) + 0x1000u & 0xFFFFE000u); }

uvec2 halves_of(vec4 quad, const uint term) {
  const vec4 near = rounded(term == 0 ? quad : quad - rounded(quad));
  return uvec2(packHalf2x16(near.xy), packHalf2x16(near.zw));
}

uvec4 as_halves(Chunk chunk, float factor, const uint term) {
  return uvec4(halves_of(chunk.low * factor, term), halves_of(chunk.high * factor, term));
}

float largest_of(vec4 quad) { return max(max(quad.x, quad.y), max(quad.z, quad.w)); }

// Of the keys and of the values.
vec2 cache_units() {
  vec2 largest = vec2(0.0);
#if HAS_UNITS
  for (uint i = 0; i < UNIT_PARTS; ++i) largest = max(largest, largest_scales[(sequence * cache_heads + cache_head) * UNIT_PARTS + i].xy);
#endif
  return vec2(K_FORMAT == FORMAT_F16 ? 1.0 : unit_for(largest.x * LARGEST_CODE_OF(K_FORMAT)),
              V_FORMAT == FORMAT_F16 ? 1.0 : unit_for(largest.y * LARGEST_CODE_OF(V_FORMAT)));
}
