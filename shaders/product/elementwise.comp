#version 450
// As baseline.comp, a value at a time: for rows of plain floats that are no whole pieces.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 32  // Threads in a workgroup.
#endif
#ifndef B_HALF
#define B_HALF 0  // 1 if the activations are fp16, not fp32.
#endif

#define WG BLOCK_SIZE
#define TILE_ROWS 1
#define TILE_COLUMNS 1
#include <group.glsl>
#include <single_floats.glsl>
#include <team_reduce.glsl>
#include "tile.glsl"
#include "epilogue.glsl"

layout(binding = 0) readonly buffer Weights { uint weights[]; };
layout(binding = 1) readonly buffer Activations { uint activations[]; };

void main() {
  if (!locate_tile()) return;
  float sum = 0.0;
  for (uint at = thread_index(); at < k; at += WG) {
    sum += FLOAT_AT(weights, FORMAT, row_start(0) + at) * FLOAT_AT(activations, B_HALF != 0 ? FORMAT_F16 : FORMAT_F32, activations_start(0) + at);
  }
  sum = team_sum(sum, WG);
  if (thread_index() == 0) store_result(result_index(0, 0), sum);
}
