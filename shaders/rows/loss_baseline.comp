#version 450
// A workgroup per row reads the logits three times: for their maximum, the sum of exponentials, and the loss.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 32  // Threads in a workgroup.
#endif

#define WG BLOCK_SIZE
#define VECTOR 0
#include <group.glsl>
#include <team_reduce.glsl>
#include "element.glsl"

layout(binding = 0) readonly buffer Logits { float logits[]; };
layout(binding = 1) readonly buffer Labels { float labels[]; };
layout(binding = 2) writeonly buffer Losses { float losses[]; };
layout(push_constant) uniform Push { uint row_length; uint rows; uint first; uint stride; };

void main() {
  const uint row = group_index();
  if (row >= rows) return;
  const uint start = first + row * stride;
  float peak = LOWEST;
  for (uint i = thread_index(); i < row_length; i += WG) peak = max(peak, logits[start + i]);
  peak = team_max(peak, WG);
  float sum = 0.0;
  for (uint i = thread_index(); i < row_length; i += WG) sum += exp(logits[start + i] - peak);
  const float log_sum = log(team_sum(sum, WG));
  float loss = 0.0;
  for (uint i = thread_index(); i < row_length; i += WG) {
    const float label = labels[start + i];
    const float cost = peak - logits[start + i] + log_sum;
    // An infinite cost adds nothing where its label is zero.
    loss += label * (label == 0.0 ? 0.0 : cost);
  }
  loss = team_sum(loss, WG);
  if (thread_index() == 0) losses[row] = loss / float(rows);
}
