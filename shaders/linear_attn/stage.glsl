// Brings TOKENS tokens into shared memory. The loads for the next stage are issued before the arithmetic of this one,
// which hides their latency even with one workgroup per core.
#ifndef TOKENS
#define TOKENS 8  // Tokens per barrier, against shared memory and registers.
#endif
#ifndef STAGE_QUERIES
#define STAGE_QUERIES 0  // 1 for a shader that computes outputs.
#endif

#define ROW_ITEMS (TOKENS * S / 4)
#define VALUE_ITEMS (TOKENS * SLOTS)

shared vec4 staged_k[ROW_ITEMS], staged_g[ROW_ITEMS];
shared VALUE_TYPE staged_v[VALUE_ITEMS];
vec4 next_k[CEIL_DIV(ROW_ITEMS, WG)], next_g[CEIL_DIV(ROW_ITEMS, WG)];
VALUE_TYPE next_v[CEIL_DIV(VALUE_ITEMS, WG)];
#if STAGE_QUERIES
shared vec4 staged_q[ROW_ITEMS];
vec4 next_q[CEIL_DIV(ROW_ITEMS, WG)];
#endif

// Tokens past the end read the last one.
void fetch_stage(uint first) {
  const uint base = first_vector(pair);
  UNROLLED(n, CEIL_DIV(ROW_ITEMS, WG)) {
    const uint item = n * WG + thread;
    const uint at = (base + min(first + item / (S / 4), tokens - 1) * heads) * (S / 4) + item % (S / 4);
    next_k[n] = keys[at];
    next_g[n] = gates[at];
#if STAGE_QUERIES
    next_q[n] = queries[at];
#endif
  }
  UNROLLED(n, CEIL_DIV(VALUE_ITEMS, WG)) {
    const uint item = n * WG + thread;
    next_v[n] = values[(base + min(first + item / SLOTS, tokens - 1) * heads) * (S / COLS) + slice * SLOTS + item % SLOTS];
  }
}

// Tokens past the end get a zero key and a gate of one, so they leave the state as it is.
void publish_stage(uint first) {
  barrier();
  UNROLLED(n, CEIL_DIV(ROW_ITEMS, WG)) {
    const uint item = n * WG + thread;
    if (ROW_ITEMS % WG != 0 && item >= ROW_ITEMS) break;
    const bool real = first + item / (S / 4) < tokens;
    staged_k[item] = real ? next_k[n] : vec4(0.0);
    staged_g[item] = real ? next_g[n] : vec4(1.0);
#if STAGE_QUERIES
    staged_q[item] = next_q[n];
#endif
  }
  UNROLLED(n, CEIL_DIV(VALUE_ITEMS, WG)) {
    if (VALUE_ITEMS % WG == 0 || n * WG + thread < VALUE_ITEMS) staged_v[n * WG + thread] = next_v[n];
  }
  barrier();
}
