#version 450
// Adds up the partial results of a product that was split along k.
#ifndef PARTS
#define PARTS 2  // Partial results to each element.
#endif
#ifndef WHOLE_QUADS
#define WHOLE_QUADS 0  // 1 takes four elements at a time, which `count` then counts as one.
#endif

#define RESULT_BINDING 1
#define RESULT_WIDTH (1 + 3 * WHOLE_QUADS)
#include <group.glsl>

layout(push_constant) uniform Push { uint count; };
#include "epilogue.glsl"

layout(binding = 0) readonly buffer Parts { ResultElement parts[]; };

void main() {
  const uint index = group_index() * WG + thread_index();
  if (index >= count) return;
  ResultElement sum = parts[index];
  UNROLLED(part, PARTS - 1) sum += parts[(part + 1) * count + index];
  store_result(index, sum);
}
