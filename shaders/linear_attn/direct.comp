#version 450
// For decoding, where the time is one trip to memory: the tiles of staged.comp, but each thread loads its own k, q and g,
// and nothing waits on a barrier before the arithmetic.
#ifndef ONE_TOKEN
#define ONE_TOKEN 0  // 1 promises that a sequence has one token.
#endif

#define TOKENS 1
#include <group.glsl>
#include "tile.glsl"
#include "outputs.glsl"

void main() {
  if (group_index() >= pairs * SLICES) return;
  locate(group_index());
  load_state();
  vec4 u[QUADS];
  load_bonus(u);
  // With a count that the compiler knows, it can issue the token's loads together with the state's.
  const uint count = ONE_TOKEN != 0 ? 1 : tokens;
  for (uint token = 0; token < count; ++token) {
    const uint vector = first_vector(pair) + token * heads;
    vec4 k[QUADS], q[QUADS], g[QUADS];
    UNROLLED(quad, QUADS) {
      const uint at = vector * (S / 4) + quad_index(quad);
      k[quad] = keys[at];
      q[quad] = queries[at];
      g[quad] = gates[at];
    }
    float y[COLS];
    advance(k, q, g, u, values[vector * (S / COLS) + slice * SLOTS + slot], y);
    if (token == count - 1) store_state();
#if SUBGROUP == 0
    if (token > 0) barrier();
#endif
    keep_share(0, y);
    write_outputs(token);
  }
}
