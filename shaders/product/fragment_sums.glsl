// How the sums of fragment_grid.glsl reach the result.
#include <fragments.glsl>

#define FRAGS (FRAGS_M * FRAGS_N)

// `fragment` counts the accumulators of all the subgroups along m.
void write_sums(uint fragment, uint lane, vec4 sums) {
  const uint row = fragment / FRAGS_N * 16 + lane / 4;
  const uint column = fragment % FRAGS_N * 8 + lane % 4 * 2;
  UNROLLED(i, 4) {
    if (in_tile(row + i / 2 * 8, column + i % 2)) store_result(result_index(row + i / 2 * 8, column + i % 2), sums[i]);
  }
}

#if GRID_K > 1
shared vec4 shares[GRID_K][GRID_M * FRAGS * 32];
#endif

// A lane loads column g, and has the sums of columns 2 t and 2 t + 1.
vec4 units_of_sums(float column_unit) {
  const uint t = gl_SubgroupInvocationID % 4;
  return vec2(subgroupShuffle(column_unit, t * 8), subgroupShuffle(column_unit, t * 8 + 4)).xyxy;
}

// For each of a subgroup's accumulators, and then add_shares once.
void give_share(uint accumulator, vec4 sums) {
  const uint fragment = gl_SubgroupID % GRID_M * FRAGS + accumulator;
#if GRID_K > 1
  shares[gl_SubgroupID / GRID_M][fragment * 32 + gl_SubgroupInvocationID] = sums;
#else
  write_sums(fragment, gl_SubgroupInvocationID, sums);
#endif
}

void add_shares() {
#if GRID_K > 1
  barrier();
  for (uint item = thread_index(); item < GRID_M * FRAGS * 32; item += WG) {
    vec4 total = shares[0][item];
    UNROLLED(other, GRID_K - 1) total += shares[other + 1][item];
    write_sums(item / 32, gl_SubgroupInvocationID, total);
  }
#endif
}
