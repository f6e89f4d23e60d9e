#version 450
// A team of THREADS threads takes a row, and keeps its first KEEP elements for each thread in registers.
#ifndef WG
#define WG 128  // Threads.
#endif
#ifndef THREADS
#define THREADS WG  // Of a team: a power of two.
#endif
#ifndef KEEP
#define KEEP 0  // The rest of a row is read twice.
#endif
#ifndef WEIGHTED
#define WEIGHTED 0  // 1 multiplies by a row of weights.
#endif
#ifndef ADDED
#define ADDED 0  // 1 then adds a row, and 2 a whole tensor.
#endif

#include <group.glsl>
#include <team_reduce.glsl>
#include "element.glsl"

#define WIDTH (VECTOR != 0 ? 4 : 1)

layout(push_constant) uniform Push {
  uint row_length;
  uint rows;
  uint first;
  uint stride;
  float eps;
};

layout(binding = 0) readonly buffer Source { ELEMENT source[]; };
layout(binding = 1) writeonly buffer Result { ELEMENT result[]; };
layout(binding = 2) readonly buffer Weights { ELEMENT weights[]; };
layout(binding = 3) readonly buffer Addends { ELEMENT addends[]; };

ELEMENT weight_at(uint column) { return WEIGHTED != 0 ? weights[column] : ELEMENT(1.0); }
ELEMENT addend_at(uint row, uint column) {
  return ADDED == 0 ? ELEMENT(0.0) : addends[(ADDED == 2 ? row * (row_length / WIDTH) : 0) + column];
}

void main() {
  const uint row = group_index() * (WG / THREADS) + thread_index() / THREADS;
  const uint start = (first + row * stride) / WIDTH;
  const uint end = row < rows ? row_length / WIDTH : 0;
  const uint own = thread_index() % THREADS;
  ELEMENT kept[KEEP + 1], kept_weights[KEEP + 1];
  UNROLLED(i, KEEP) {
    const uint column = own + i * THREADS;
    kept[i] = column < end ? source[start + column] : ELEMENT(0.0);
    kept_weights[i] = column < end ? weight_at(column) : ELEMENT(0.0);
  }
  float energy = 0.0;
  for (uint column = own + KEEP * THREADS; column < end; column += THREADS) energy += dot(source[start + column], source[start + column]);
  UNROLLED(i, KEEP) energy += dot(kept[i], kept[i]);
  const float factor = inversesqrt(team_sum(energy, THREADS) / float(row_length) + eps);
  UNROLLED(i, KEEP) {
    const uint column = own + i * THREADS;
    if (column < end) result[start + column] = kept[i] * factor * kept_weights[i] + addend_at(row, column);
  }
  for (uint column = own + KEEP * THREADS; column < end; column += THREADS) {
    result[start + column] = source[start + column] * factor * weight_at(column) + addend_at(row, column);
  }
}
