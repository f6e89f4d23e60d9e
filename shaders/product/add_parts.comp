#version 450
// Adds up the partial results of a product that was split along k.
#ifndef PARTS
#define PARTS 2  // Partial results to each element.
#endif
#ifndef WHOLE_QUADS
#define WHOLE_QUADS 0  // 1 takes four elements at a time, which `count` then counts as one.
#endif

#include <group.glsl>

#if WHOLE_QUADS
#define ELEMENT vec4
#else
#define ELEMENT float
#endif
layout(binding = 0) readonly buffer Parts { ELEMENT parts[]; };
layout(binding = 1) writeonly buffer Result { ELEMENT result[]; };
layout(push_constant) uniform Push { uint count; };

void main() {
  const uint index = group_index() * WG + thread_index();
  if (index >= count) return;
  ELEMENT sum = parts[index];
  UNROLLED(part, PARTS - 1) sum += parts[(part + 1) * count + index];
  result[index] = sum;
}
