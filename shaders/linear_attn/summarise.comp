#version 450
// The first pass of the chunked form: what each chunk but the last adds to the state, and its product of gates.
// Walking backwards, a token's weight is the product of the gates behind it, so a state element costs one multiply-add
// per token. No logarithm or division, so zero and negative gates stay exact.
#ifndef CHUNKED
#define CHUNKED 1  // This pass has no other use.
#endif

#include <group.glsl>
#include "tile.glsl"
#include "stage.glsl"
#include "summaries.glsl"

void main() {
  const uint pieces = pairs * SLICES;
  const uint chunk = group_index() / pieces;
  if (chunk >= chunks - 1) return;
  locate(group_index() % pieces);

  vec4 product[QUADS];
  UNROLLED(quad, QUADS) {
    product[quad] = vec4(1.0);
    UNROLLED(c, COLS) state[quad][c] = vec4(0.0);
  }
  const uint begin = chunk * chunk_tokens;
  fetch_stage(begin + chunk_tokens - TOKENS);
  for (uint end = begin + chunk_tokens; end > begin; end -= TOKENS) {
    publish_stage(end - TOKENS);
    if (end - TOKENS > begin) fetch_stage(end - 2 * TOKENS);
    UNROLLED_ON_GPU(back, TOKENS) {
      const uint token = TOKENS - 1 - back;
      const VALUE_TYPE v = staged_v[token * SLOTS + slot];
      UNROLLED(quad, QUADS) {
        const uint item = token * (S / 4) + quad_index(quad);
        const vec4 weighted = staged_k[item] * product[quad];
        product[quad] *= staged_g[item];
        UNROLLED(c, COLS) state[quad][c] = fma(weighted, vec4(COLUMN(v, c)), state[quad][c]);
      }
    }
  }
  UNROLLED(quad, QUADS) {
    if (slice == 0 && slot == 0) summaries[product_index(chunk, quad)] = product[quad];
    UNROLLED(c, COLS) summaries[sum_index(chunk, quad, c)] = state[quad][c];
  }
}
