// Adds up the lanes' shares of TOKENS tokens' outputs and writes them: by shuffles, or through shared memory.
#define SUMS (TOKENS * COLS)

void write_output(uint token, uint column, float sum) {
  if (token < tokens) result[(first_vector(pair) + token * heads) * S + slice * WIDTH + column] = scale * sum;
}

#if SUBGROUP > 0
#include <lane_sums.glsl>

float shares[SUMS];

void keep_share(uint token, float y[COLS]) { UNROLLED(c, COLS) shares[token * COLS + c] = y[c]; }

void write_outputs(uint first) {
  sum_across_lanes(shares, lane);
  if (!owns_sums(lane)) return;
  UNROLLED(i, SUMS_PER_LANE) {
    const uint index = first_sum(lane) + i;
    write_output(first + index / COLS, slot * COLS + index % COLS, shares[i]);
  }
}
#else
// The extra token is padding, which moves each lane's values to other banks.
shared VALUE_TYPE shares[LANES][(TOKENS + 1) * SLOTS];

void keep_share(uint token, float y[COLS]) {
  VALUE_TYPE share;
  UNROLLED(c, COLS) COLUMN(share, c) = y[c];
  shares[lane][token * SLOTS + slot] = share;
}

// A barrier must stand between this and the next keep_share.
void write_outputs(uint first) {
  barrier();
  UNROLLED(n, CEIL_DIV(TOKENS * SLOTS, WG)) {
    const uint item = n * WG + thread;
    if (item >= TOKENS * SLOTS) break;
    VALUE_TYPE sum = shares[0][item];
    UNROLLED_ON_GPU(other, LANES - 1) sum += shares[other + 1][item];
    UNROLLED(c, COLS) write_output(first + item / SLOTS, item % SLOTS * COLS + c, COLUMN(sum, c));
  }
}
#endif
