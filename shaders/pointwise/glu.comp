#version 450
// GLU.
#ifndef WG
#define WG 256  // Threads.
#endif

#include <group.glsl>
#include "../rows/element.glsl"

// In elements.
layout(push_constant) uniform Push {
  uint count;
  uint row_length;
  uint stride;
  uint a_first;
  uint b_first;
  float alpha;
  float limit;
};

layout(binding = 0) readonly buffer A { ELEMENT a[]; };
layout(binding = 1) readonly buffer B { ELEMENT b[]; };
layout(binding = 2) writeonly buffer Result { ELEMENT result[]; };

#include <gates.glsl>

void compute(uint index) {
  const uint at = index / row_length * stride + index % row_length;
  ELEMENT x = a[a_first + at], y = b[b_first + at];
#if GATE == GATE_CLAMPED_SILU
  x = min(x, limit);
  y = clamp(y, -limit, limit) + 1.0;
#endif
  result[index] = x * opening(x) * y;
}

#include "each.glsl"
