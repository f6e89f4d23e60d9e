// The weights' format, as far as shaders that do not read the weights have to know it.
#ifndef FORMAT_F32
#define FORMAT_F32 0
#define FORMAT_F16 1
#define FORMAT_BF16 30
#define FORMAT_NVFP4 40

#ifndef FORMAT
#define FORMAT FORMAT_NVFP4  // By ggml's number.
#endif

// A dot product does not mind the order of four values, if both sides agree. F16 keeps its own; the other is the one
// that costs codes in bytes least.
#if FORMAT == FORMAT_F16
uvec2 as_half_pairs(vec4 quad) { return uvec2(packHalf2x16(quad.xy), packHalf2x16(quad.zw)); }
#else
uvec2 as_half_pairs(vec4 quad) { return uvec2(packHalf2x16(quad.xz), packHalf2x16(quad.yw)); }
#endif
#endif
