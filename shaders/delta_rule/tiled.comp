#version 450
// Each thread keeps ROWS state rows by KEYS keys in registers; LANES neighbouring lanes share a row.
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef KEYS
#define KEYS 8  // More keys mean fewer shuffles between a token's probe and its update, which is the critical path.
#endif
#ifndef ROWS
#define ROWS 1  // More rows reuse each loaded vector; fewer give more threads.
#endif
#ifndef TOKENS
#define TOKENS 8  // Tokens per barrier, fetched a stage ahead. With 1, threads load for themselves and there is no barrier.
#endif

#include <group.glsl>
#include "operands.glsl"

#define QUADS (KEYS / 4)
#define LANES (S / KEYS)
#define HEIGHT (WG / LANES * ROWS)
#define SLICES (S / HEIGHT)
#define SUMS (TOKENS * ROWS)
#include <lane_sums.glsl>

uint thread, lane, first_row, slice_row;

#if TOKENS > 1
#define VECTOR_ITEMS (TOKENS * S / 4)
#define VALUE_ITEMS (TOKENS * HEIGHT)

shared vec4 staged_vectors[VECTORS][VECTOR_ITEMS];
shared float staged_values[VALUE_ITEMS];
shared vec2 staged_scalars[TOKENS];
vec4 next_vectors[VECTORS][CEIL_DIV(VECTOR_ITEMS, WG)];
float next_values[CEIL_DIV(VALUE_ITEMS, WG)];
vec2 next_scalars;

// Tokens past the end read the last one.
void fetch_stage(uint first) {
  UNROLLED(n, VECTORS) UNROLLED(i, CEIL_DIV(VECTOR_ITEMS, WG)) {
    const uint item = i * WG + thread;
    next_vectors[n][i] = fetch_vector(n, min(first + item / (S / 4), tokens - 1), item % (S / 4));
  }
  UNROLLED(i, CEIL_DIV(VALUE_ITEMS, WG)) {
    const uint item = i * WG + thread;
    next_values[i] = fetch_value(min(first + item / HEIGHT, tokens - 1), slice_row + item % HEIGHT);
  }
  next_scalars = fetch_scalars(min(first + thread % TOKENS, tokens - 1));
}

void publish_stage(uint first) {
  barrier();
  UNROLLED(n, VECTORS) UNROLLED(i, CEIL_DIV(VECTOR_ITEMS, WG)) {
    const uint item = i * WG + thread;
    if (VECTOR_ITEMS % WG != 0 && item >= VECTOR_ITEMS) break;
    staged_vectors[n][item] = ready_vector(n, next_vectors[n][i], first + item / (S / 4) < tokens);
  }
  UNROLLED(i, CEIL_DIV(VALUE_ITEMS, WG)) {
    if (VALUE_ITEMS % WG == 0 || i * WG + thread < VALUE_ITEMS) staged_values[i * WG + thread] = next_values[i];
  }
  if (thread < TOKENS) staged_scalars[thread] = ready_scalars(next_scalars, first + thread < tokens);
  barrier();
}

vec4 vector_of(uint n, uint first, uint token, uint quad) { return staged_vectors[n][token * (S / 4) + quad]; }
float value_of(uint first, uint token, uint row) { return staged_values[token * HEIGHT + row - slice_row]; }
vec2 scalars_of(uint first, uint token) { return staged_scalars[token]; }
#else
void fetch_stage(uint first) {}
void publish_stage(uint first) {}
vec4 vector_of(uint n, uint first, uint token, uint quad) { return ready_vector(n, fetch_vector(n, first, quad), true); }
float value_of(uint first, uint token, uint row) { return fetch_value(first, row); }
vec2 scalars_of(uint first, uint token) { return ready_scalars(fetch_scalars(first), true); }
#endif

vec4 state[ROWS][QUADS];

void store_tile(uint pair, uint snapshot) {
  UNROLLED(row, ROWS) UNROLLED(quad, QUADS) {
    store_state(snapshot, state_index(pair, first_row + row, quad * LANES + lane), state[row][quad]);
  }
}

float total(vec4 x) { return (x.x + x.y) + (x.z + x.w); }

void main() {
  const uint pair = group_index() / SLICES;
  if (pair >= pairs) return;
  seek(pair);
  thread = thread_index();
  lane = thread % LANES;
  slice_row = group_index() % SLICES * HEIGHT;
  first_row = slice_row + thread / LANES * ROWS;
  fetch_stage(0);
  UNROLLED(row, ROWS) UNROLLED(quad, QUADS) state[row][quad] = states[state_index(pair, first_row + row, quad * LANES + lane)];

  // With a count that the compiler knows, it can issue the token's loads together with the state's.
  const uint count = ONE_TOKEN != 0 ? 1 : tokens;
  for (uint first = 0; first < count; first += TOKENS) {
    publish_stage(first);
    if (first + TOKENS < count) fetch_stage(first + TOKENS);
    float shares[SUMS];
    UNROLLED_ON_GPU(token, TOKENS) {
      const vec2 scalars = scalars_of(first, token);
      vec4 x[QUADS][VECTORS];
      UNROLLED(quad, QUADS) UNROLLED(n, VECTORS) x[quad][n] = vector_of(n, first, token, quad * LANES + lane);
      UNROLLED(row, ROWS) {
        const float v = value_of(first, token, first_row + row);
        vec4 probed = state[row][0] * probe(x[0], scalars);
        UNROLLED(quad, QUADS - 1) probed = fma(state[row][quad + 1], probe(x[quad + 1], scalars), probed);
        float p = total(probed);
        [[unroll]] for (uint partner = 1; partner < LANES; partner *= 2) p += subgroupShuffleXor(p, partner);
        float y = -0.0;
        UNROLLED(quad, QUADS) {
          state[row][quad] = update(state[row][quad], x[quad], scalars, v, p);
          UNROLLED(i, 4) y = fma(state[row][quad][i], x[quad][0][i], y);
        }
        shares[token * ROWS + row] = y;
      }
      // Past the last token this wraps around, and so is no snapshot either.
      const uint remaining = tokens - 1 - (first + token);
      if (SNAPSHOTS > 1 && remaining > 0 && remaining < SNAPSHOTS) store_tile(pair, remaining);
    }
    if (first + TOKENS >= count) store_tile(pair, 0);
    sum_across_lanes(shares, lane);
    UNROLLED(i, SUMS_PER_LANE) {
      const uint index = first_sum(lane) + i;
      const uint token = first + index / ROWS;
      if (owns_sums(lane) && token < tokens) result[output_index(pair, token, first_row + index % ROWS)] = SCALE * shares[i];
    }
  }
}
