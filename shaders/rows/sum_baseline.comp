#version 450
// A workgroup per row, one element per thread at a time, and a tree in shared memory.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 32  // Threads in a workgroup.
#endif

#define WG BLOCK_SIZE
#include <group.glsl>
#include <team_reduce.glsl>
#include "sum_operands.glsl"

layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

void main() {
  const uint row = group_index();
  if (row >= rows) return;
  const uint start = row_start(row);
  float sum = 0.0;
  for (uint i = thread_index(); i < row_length; i += WG) sum += source[start + i];
  sum = team_sum(sum, WG);
  if (thread_index() == 0) sums[first_result + row] = factor * sum;
}
