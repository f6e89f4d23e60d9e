#version 450
// One workgroup joins the segments of every row, THREADS threads to a row, and takes the mean of the rows' losses.
#include <group.glsl>
#include <team_reduce.glsl>
#include "loss_terms.glsl"

layout(binding = 0) readonly buffer Partials { Terms partials[]; };
layout(binding = 1) writeonly buffer Result { float result; };
layout(push_constant) uniform Push { uint rows; uint segments; };

void main() {
  const uint lane = thread_index() % THREADS;
  float sum = 0.0;
  for (uint first = 0; first < rows; first += WG / THREADS) {
    const uint row = first + thread_index() / THREADS;
    const Terms terms = team_terms(row < rows && lane < segments ? partials[row * segments + lane] : NO_TERMS, THREADS);
    if (row < rows && lane == 0) sum += loss_of(terms);
  }
  sum = team_sum(sum, WG);
  if (thread_index() == 0) result = sum / float(rows);
}
