// Scales and codes are often fp16 denormals, which a device may flush to zero unless it is told otherwise.
// vkbench sets DEVICE_F16_DENORMALS: 0 where they are kept anyway, 1 where a shader can ask for that, 2 where it cannot.
#if DEVICE_F16_DENORMALS == 1
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(capabilities = [4464], 4459, 16);  // DenormPreserve
#elif DEVICE_F16_DENORMALS == 2
// This mends conversions only. A kernel that calculates with such halves must refuse device.flushes_f16.
vec2 unpack_halves_exactly(uint word) {
  const uvec2 bits = uvec2(word & 0xFFFF, word >> 16);
  const vec2 tiny = vec2(bits & 0x3FF) * mix(vec2(1.0), vec2(-1.0), greaterThan(bits, uvec2(0x7FFF))) / 16777216.0;
  return mix(unpackHalf2x16(word), tiny, equal(bits & 0x7C00, uvec2(0)));
}
#define unpackHalf2x16 unpack_halves_exactly
#endif
