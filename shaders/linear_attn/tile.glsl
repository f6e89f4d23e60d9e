// A thread's tile of the state: ROWS rows, in groups of four, by COLS adjacent columns. LANES threads share a column,
// and a workgroup covers a slice of WIDTH columns.
#ifndef S
#define S 64  // The head size.
#endif
#ifndef ROWS
#define ROWS 4  // Larger tiles read less shared memory per multiply-add; smaller ones give more threads.
#endif
#ifndef COLS
#define COLS 2  // The same along a row: 1, 2 or 4.
#endif

#define QUADS (ROWS / 4)
#define LANES (S / ROWS)
#define SLOTS (WG / LANES)
#define WIDTH (SLOTS * COLS)
#define SLICES (S / WIDTH)

#if COLS == 1
#define VALUE_TYPE float
#define COLUMN(value, c) (value)
#elif COLS == 2
#define VALUE_TYPE vec2
#define COLUMN(value, c) (value)[c]
#else
#define VALUE_TYPE vec4
#define COLUMN(value, c) (value)[c]
#endif

#include "operands.glsl"

uint thread, lane, slot, slice, pair;
vec4 state[QUADS][COLS];

// `piece` counts the slices of all pairs.
void locate(uint piece) {
  thread = thread_index();
  slice = piece % SLICES;
  pair = piece / SLICES;
#if SUBGROUP > 0
  // A column stays within a subgroup.
  lane = thread % LANES;
  slot = thread / LANES;
#else
  lane = thread / SLOTS;
  slot = thread % SLOTS;
#endif
}

// Which group of four rows. Interleaved, so that neighbouring lanes read neighbouring banks.
uint quad_index(uint quad) { return quad * LANES + lane; }

// Of the tile's part of one state row, in VALUE_TYPE.
uint state_index(uint quad, uint row) { return (pair * S + quad_index(quad) * 4 + row) * (S / COLS) + slice * SLOTS + slot; }

void load_state() {
  UNROLLED(quad, QUADS) UNROLLED(row, 4) {
    const VALUE_TYPE loaded = states[state_index(quad, row)];
    UNROLLED(c, COLS) state[quad][c][row] = COLUMN(loaded, c);
  }
}

void store_state() {
  UNROLLED(quad, QUADS) UNROLLED(row, 4) {
    VALUE_TYPE stored;
    UNROLLED(c, COLS) COLUMN(stored, c) = state[quad][c][row];
    wide_result[states_begin() / COLS + state_index(quad, row)] = stored;
  }
}

// Takes the tile through one token, and gives its share of the outputs.
void advance(vec4 k[QUADS], vec4 q[QUADS], vec4 g[QUADS], vec4 u[QUADS], VALUE_TYPE v, out float y[COLS]) {
  float bonus = 0.0;
#if BONUS
  UNROLLED(quad, QUADS) bonus += dot(q[quad], u[quad] * k[quad]);
#endif
  UNROLLED(c, COLS) {
    y[c] = BONUS != 0 ? bonus * COLUMN(v, c) : -0.0;
    UNROLLED(quad, QUADS) {
      const vec4 updated = fma(g[quad], state[quad][c], k[quad] * COLUMN(v, c));
      const vec4 read = BONUS != 0 ? state[quad][c] : updated;
      UNROLLED(row, 4) y[c] = fma(q[quad][row], read[row], y[c]);
      state[quad][c] = updated;
    }
  }
}

void load_bonus(out vec4 u[QUADS]) {
#if BONUS
  UNROLLED(quad, QUADS) u[quad] = bonuses[pair % heads * (S / 4) + quad_index(quad)];
#endif
}
