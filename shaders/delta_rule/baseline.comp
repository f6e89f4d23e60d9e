#version 450
// A workgroup per head and sequence, a thread per state row. Each token's vectors pass through shared memory.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 64  // The head size, and so the threads in a workgroup.
#endif

#define WG BLOCK_SIZE
#define S BLOCK_SIZE
#include <group.glsl>
#include "operands.glsl"

shared vec4 staged[VECTORS][S / 4];

void main() {
  const uint pair = group_index();
  if (pair >= pairs) return;
  seek(pair);
  const uint row = thread_index();
  vec4 state[S / 4];
  UNROLLED(quad, S / 4) state[quad] = states[state_index(pair, row, quad)];

  for (uint token = 0; token < tokens; ++token) {
    const float v = fetch_value(token, row);
    const vec2 scalars = ready_scalars(fetch_scalars(token), true);
    barrier();
    if (row < S / 4) UNROLLED(n, VECTORS) staged[n][row] = ready_vector(n, fetch_vector(n, token, row), true);
    barrier();
    vec4 x[VECTORS];
    float p = 0.0;
    UNROLLED(quad, S / 4) {
      UNROLLED(n, VECTORS) x[n] = staged[n][quad];
      p += dot(state[quad], probe(x, scalars));
    }
    float y = 0.0;
    UNROLLED(quad, S / 4) {
      UNROLLED(n, VECTORS) x[n] = staged[n][quad];
      state[quad] = update(state[quad], x, scalars, v, p);
      y += dot(state[quad], x[0]);
    }
    result[output_index(pair, token, row)] = SCALE * y;
    if (tokens - token > SNAPSHOTS) continue;
    UNROLLED(quad, S / 4) store_state(tokens - 1 - token, state_index(pair, row, quad), state[quad]);
  }
}
