#version 450
// Sums each segment.
#ifndef UNROLL
#define UNROLL 2  // Steps whose loads a thread has in flight.
#endif

#include <group.glsl>
#include <team_reduce.glsl>
#include "sum_operands.glsl"
#include "segment.glsl"

layout(binding = 0) readonly buffer Source { ELEMENT source[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

void main() {
  locate_segment();
  const uint start = row_start(row);
  vec4 sum = vec4(0.0);
  for (uint step = 0; step < step_count(); step += UNROLL) {
    vec4 x[UNROLL];
    UNROLLED(n, UNROLL) x[n] = LOAD(source, start, step + n);
    UNROLLED(n, UNROLL) sum += mix(vec4(0.0), x[n], inside(step + n));
  }
  const float team = team_sum(total(sum), THREADS);
  if (live && lane == 0) sums[first_result + (SPLIT != 0 ? row * segments + segment : row)] = factor * team;
}
