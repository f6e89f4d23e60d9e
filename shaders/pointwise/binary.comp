#version 450
// ADD and MUL.
#ifndef WG
#define WG 256  // Threads.
#endif
#ifndef MULTIPLIES
#define MULTIPLIES 0  // 1 for MUL.
#endif
#ifndef REPEATS
#define REPEATS 1  // 0 if the operands have one shape.
#endif

#include <group.glsl>
#include "../rows/element.glsl"

layout(push_constant) uniform Push {
  uint count;
  uint extents[3];  // Of the result, in elements.
  uint b_extents[4];
};

layout(binding = 0) readonly buffer A { ELEMENT a[]; };
layout(binding = 1) readonly buffer B { ELEMENT b[]; };
layout(binding = 2) writeonly buffer Result { ELEMENT result[]; };

uint repeated(uint index) {
  uint at = 0, stride = 1;
  UNROLLED(axis, 3) {
    at += index % extents[axis] % b_extents[axis] * stride;
    index /= extents[axis];
    stride *= b_extents[axis];
  }
  return at + index % b_extents[3] * stride;
}

void compute(uint index) {
  const ELEMENT second = b[REPEATS != 0 ? repeated(index) : index];
  result[index] = MULTIPLIES != 0 ? a[index] * second : a[index] + second;
}

#include "each.glsl"
