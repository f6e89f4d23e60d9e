#version 450
// The product on matrices that are filled in registers. Lane t takes piece t of every 64 values.
#ifndef WIDE
#define WIDE 0  // 1 loads two blocks in three accesses instead of six, and shuffles the pieces into place.
#endif
#ifndef B_PACKED
#define B_PACKED 0  // 1 if an earlier pass has converted the activations. Otherwise each subgroup converts its own share.
#endif

#include "fragment_grid.glsl"
#define STEPS (WIDE + 1)
#if WIDE
#define WANTS_RUNS
#endif
#include <group.glsl>
#include <blocks.glsl>
#include "units.glsl"
#include "half_weights.glsl"
#include "tile.glsl"
#include "tile_units.glsl"
#include "epilogue.glsl"
#include "fragment_sums.glsl"

// half_activations gives one side of lane t's piece in the at-th 64 values of a column.
#if B_PACKED
#include "fragment_order.glsl"
layout(binding = 1) readonly buffer Packed { uvec4 packed[]; };

uint column_start(uint column, uint t) { return fragment_order(activations_start(column), 2 * t, k / 8); }
uvec4 half_activations(uint start, uint at, uint side, float unit) { return packed[start + 64 * at + 32 * side]; }
#else
#include "activations.glsl"

uint column_start(uint column, uint t) { return activations_start(column) + 16 * t; }
uvec4 half_activations(uint start, uint at, uint side, float unit) {
  const uint index = start + 64 * at + 8 * side;
  const float gain = inverse_of(unit);
  return uvec4(as_half_pairs(activation_quad(index) * gain), as_half_pairs(activation_quad(index + 4) * gain));
}
// For the part of a column that this subgroup multiplies.
float unit_of_share(uint start, uint along_k) {
  float size = 0.0;
  for (uint at = along_k * STEPS; at < k / 64; at += GRID_K * STEPS) {
    UNROLLED(step, STEPS) UNROLLED(quad, 4) size += size_of(activation_quad(start + 64 * (at + step) + 4 * quad));
  }
  size += subgroupShuffleXor(size, 1);
  return unit_for(size + subgroupShuffleXor(size, 2), COLUMN_BITS);
}
#endif

// A lane's STEPS pieces of one row. Every access touches eight rows, so their number is what limits this kernel.
#if WIDE && !defined(HAS_RUNS)
#error WIDE needs a format with HAS_RUNS
#elif !WIDE
#define Run Piece
Run load_run(uint row, uint at) { return load_piece(row, at * 4 + gl_SubgroupInvocationID % 4); }
Piece piece_of(Run run, uint step) { return run; }
#endif

// Wide tiles have no registers to spare, and narrow ones no time to wait for a load at the end.
#define LATE_UNITS (B_PACKED && FRAGS_N > 2)

void main() {
  if (!locate_tile()) return;
  const uint lane = gl_SubgroupInvocationID;
  const uint along_m = gl_SubgroupID % GRID_M;
  const uint along_k = gl_SubgroupID / GRID_M;
  uint rows[2 * FRAGS_M], columns[FRAGS_N];
  UNROLLED(i, 2 * FRAGS_M) rows[i] = row_start(along_m * FRAGS_M * 16 + i * 8 + lane / 4);
  UNROLLED(j, FRAGS_N) columns[j] = column_start(j * 8 + lane / 4, lane % 4);
  Sums sums[FRAGS_M][FRAGS_N];
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) sums[i][j] = Sums(0.0);
  vec4 totals[FRAGS_M][FRAGS_N];
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) totals[i][j] = vec4(-0.0);

  // In units of 64 values. Each run is loaded a round before it is used.
  const uint last = k / 64 - STEPS;
  Run coming[2 * FRAGS_M];
  UNROLLED(i, 2 * FRAGS_M) coming[i] = load_run(rows[i], min(along_k * STEPS, last));

  float units_of_rows[2 * FRAGS_M], units_of_columns[FRAGS_N];
  UNROLLED(i, 2 * FRAGS_M) units_of_rows[i] = row_unit(along_m * FRAGS_M * 16 + i * 8 + lane / 4);
#if !B_PACKED
  UNROLLED(j, FRAGS_N) units_of_columns[j] = unit_of_share(columns[j], along_k);
#elif !LATE_UNITS
  UNROLLED(j, FRAGS_N) units_of_columns[j] = column_unit(j * 8 + lane / 4);
#endif

  uint summed = 0;
  for (uint at = along_k * STEPS; at <= last; at += GRID_K * STEPS) {
    Run runs[2 * FRAGS_M] = coming;
    UNROLLED(step, STEPS) {
      uvec4 x[2][FRAGS_N];
      UNROLLED(side, 2) UNROLLED(j, FRAGS_N) x[side][j] = half_activations(columns[j], at + step, side, units_of_columns[j]);
      if (step == 0) UNROLLED(i, 2 * FRAGS_M) coming[i] = load_run(rows[i], min(at + GRID_K * STEPS, last));
      Piece ready[2 * FRAGS_M];
      UNROLLED(i, 2 * FRAGS_M) ready[i] = piece_of(runs[i], step);
      UNROLLED(quad, 4) UNROLLED(i, FRAGS_M) {
        const Weights w = weights_fragment(half_weights(ready[2 * i], quad, gain_of_row(units_of_rows[2 * i])),
                                           half_weights(ready[2 * i + 1], quad, gain_of_row(units_of_rows[2 * i + 1])));
        UNROLLED(j, FRAGS_N) {
          sums[i][j] = coopMatMulAdd(w, columns_fragment(quad % 2 == 0 ? x[quad / 2][j].xy : x[quad / 2][j].zw), sums[i][j]);
        }
      }
    }
#if ACC16
    summed += 64 * STEPS;
    if (summed % HALF_SUM_LENGTH != 0) continue;
    UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) {
      totals[i][j] += as_floats(sums[i][j]);
      sums[i][j] = Sums(0.0);
    }
#endif
  }
#if LATE_UNITS
  UNROLLED(j, FRAGS_N) units_of_columns[j] = column_unit(j * 8 + lane / 4);
#endif

  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) {
    // In this order, since the product of the two units may underflow.
    const vec4 in_row_units = (totals[i][j] + as_floats(sums[i][j])) * units_of_sums(units_of_columns[j]);
    give_share(i * FRAGS_N + j, in_row_units * vec2(units_of_rows[2 * i], units_of_rows[2 * i + 1]).xxyy);
  }
  add_shares();
}
