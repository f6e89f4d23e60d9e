// Activations as the caller gives them. Indices count values, and are multiples of four.
#include <format_numbers.glsl>

#ifndef B_HALF
#define B_HALF 0  // 1 if they are fp16, not fp32.
#endif
#ifndef ACTIVATIONS_BINDING
#define ACTIVATIONS_BINDING 1  // Their binding.
#endif

#if B_HALF
layout(binding = ACTIVATIONS_BINDING) readonly buffer Activations { uvec2 activations[]; };
vec4 activation_quad(uint index) {
  const uvec2 pairs = activations[index / 4];
  return vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y));
}
#else
layout(binding = ACTIVATIONS_BINDING) readonly buffer Activations { vec4 activations[]; };
vec4 activation_quad(uint index) { return activations[index / 4]; }
#endif
