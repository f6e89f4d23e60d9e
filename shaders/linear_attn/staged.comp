#version 450
// Each thread keeps a ROWS x COLS tile of the state in registers, and a head is spread over several workgroups.
// Where SUBGROUP is not 0, outputs are summed by shuffles instead of through shared memory.
// With CHUNKED a workgroup does one chunk of the sequence, starting from the summaries of the chunks before it.
#define STAGE_QUERIES 1
#include <group.glsl>
#include "tile.glsl"
#include "stage.glsl"
#include "outputs.glsl"
#if CHUNKED
#include "summaries.glsl"
#endif

void main() {
#if CHUNKED
  const uint pieces = pairs * SLICES;
  if (group_index() >= pieces * chunks) return;
  // Late chunks have the most summaries to read, so they start first.
  const uint chunk = chunks - 1 - group_index() / pieces;
  locate(group_index() % pieces);
  const uint begin = chunk * chunk_tokens;
  const uint end = min(begin + chunk_tokens, tokens);
#else
  if (group_index() >= pairs * SLICES) return;
  locate(group_index());
  const uint begin = 0;
  const uint end = tokens;
#endif
  fetch_stage(begin);
  load_state();
  vec4 u[QUADS];
  load_bonus(u);
#if CHUNKED
  for (uint earlier = 0; earlier < chunk; ++earlier) {
    UNROLLED(quad, QUADS) {
      const vec4 product = summaries[product_index(earlier, quad)];
      UNROLLED(c, COLS) state[quad][c] = fma(product, state[quad][c], summaries[sum_index(earlier, quad, c)]);
    }
  }
#endif

  for (uint first = begin; first < end; first += TOKENS) {
    publish_stage(first);
    if (first + TOKENS < end) fetch_stage(first + TOKENS);
    UNROLLED_ON_GPU(token, TOKENS) {
      vec4 k[QUADS], q[QUADS], g[QUADS];
      UNROLLED(quad, QUADS) {
        const uint item = token * (S / 4) + quad_index(quad);
        k[quad] = staged_k[item];
        q[quad] = staged_q[item];
        g[quad] = staged_g[item];
      }
      float y[COLS];
      advance(k, q, g, u, staged_v[token * SLOTS + slot], y);
      keep_share(token, y);
    }
    write_outputs(first);
  }
  if (end == tokens) store_state();
}
