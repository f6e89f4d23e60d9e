// Cooperative matrices of 16 x 8 x 16 that are filled in registers. Which lane holds which element is the driver's
// choice; this is NVIDIA's, as measured with driver 580. Lane 4 g + t holds four values of k for row g, then the same
// four for row g + 8, and those four for column g. Any order of k will do if both operands agree.
// Of the sums it holds columns 2 t and 2 t + 1 of row g, and then of row g + 8.
#if ACC16
#define Sums coopmat<float16_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseAccumulator>
#else
#define Sums coopmat<float, gl_ScopeSubgroup, 16, 8, gl_MatrixUseAccumulator>
#endif
#define Weights coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>
#define Columns coopmat<float16_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseB>

Weights weights_fragment(uvec2 upper, uvec2 lower) {
  const uvec4 pairs = uvec4(upper, lower);
  Weights fragment = Weights(0.0);
  UNROLLED(i, 8) fragment[i] = unpackFloat2x16(pairs[i / 2])[i % 2];
  return fragment;
}

Columns columns_fragment(uvec2 pairs) {
  Columns fragment = Columns(0.0);
  UNROLLED(i, 4) fragment[i] = unpackFloat2x16(pairs[i / 2])[i % 2];
  return fragment;
}

vec4 as_floats(Sums sums) { return vec4(sums[0], sums[1], sums[2], sums[3]); }
