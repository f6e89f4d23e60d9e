#version 450
// A workgroup per row reads the logits three times: for their maximum, the sum of exponentials, and the result.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 32  // Threads in a workgroup.
#endif

#define WG BLOCK_SIZE
#define VECTOR 0
#include <group.glsl>
#include <team_reduce.glsl>
#include "normalise_operands.glsl"

uint start, mask_first;
float slope;

float logit(uint i) {
#if LOSS_BACK
  return logits[start + i];
#else
  // Precise, so that each of its three readings is rounded alike.
  precise const float x = fma(scale, logits[start + i], MASK_BITS != 0 ? slope * mask_at(mask_first + i) : 0.0);
  return x;
#endif
}

void main() {
  const uint row = group_index();
  if (row >= rows) return;
  start = first + row * stride;
#if !LOSS_BACK
  mask_first = mask_start(row);
  slope = slope_of(row);
#endif
  float peak = LOWEST;
  for (uint i = thread_index(); i < row_length; i += WG) peak = max(peak, logit(i));
  peak = team_max(peak, WG);
  float sum = 0.0;
  for (uint i = thread_index(); i < row_length; i += WG) sum += exp(logit(i) - peak);
  sum = team_sum(sum, WG);
  add_sink(row, peak, sum);
  const float inverse = 1.0 / sum;
#if LOSS_BACK
  const float factor = upstream / float(rows);
#endif
  for (uint i = thread_index(); i < row_length; i += WG) {
    const float probability = exp(logit(i) - peak) * inverse;
#if LOSS_BACK
    result[start + i] = (probability - labels[start + i]) * factor;
#else
    result[start + i] = probability;
#endif
  }
}
