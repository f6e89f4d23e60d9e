#version 450
// The product on matrices that are filled in registers, for any format. Lane t takes quartet t of every 256 values. Each
// such step of a row has a unit of its own, in which its sums are moved to fp32, so no earlier pass reads the weights.
#ifndef PREFETCH
#define PREFETCH 1  // 1 loads each step's weights a step early, which doubles their registers.
#endif

#include "fragment_grid.glsl"
#extension GL_KHR_shader_subgroup_vote : require
#include <group.glsl>
#include <blocks.glsl>
#include "units.glsl"
#include "step_weights.glsl"
#include "tile.glsl"
#include "epilogue.glsl"
#include "fragment_sums.glsl"
#include "fragment_order.glsl"

#define LANE_ROWS (2 * FRAGS_M)
#define QUARTETS (k / 64)
#define STEPS CEIL_DIV(QUARTETS, 4)

layout(binding = 1) readonly buffer Packed { uvec4 packed[]; };
layout(binding = ROUTING == ROUTING_BATCH ? 3 : 4) readonly buffer ColumnUnits { float column_units[]; };

uint rows[LANE_ROWS], columns[FRAGS_N];
Piece pieces[LANE_ROWS][4], coming[LANE_ROWS][4];
vec4 totals[FRAGS_M][FRAGS_N];

// Past the end of a row a lane repeats the last quartet, and takes its weights for zero.
uint wanted_quartet(uint step) { return 4 * step + gl_SubgroupInvocationID % 4; }
uint quartet_at(uint step) { return k % 256 == 0 ? wanted_quartet(step) : min(wanted_quartet(step), QUARTETS - 1); }

void load_step(uint step) {
  UNROLLED(i, LANE_ROWS) UNROLLED(member, 4) coming[i][member] = load_quartet_piece(rows[i], quartet_at(step), member);
}

void multiply(uint step, Band bands[LANE_ROWS]) {
  const bool live = k % 256 == 0 || wanted_quartet(step) < QUARTETS;
  Sums sums[FRAGS_M][FRAGS_N];
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) sums[i][j] = Sums(0.0);
  UNROLLED(member, 4) UNROLLED(side, 2) {
    uvec4 x[FRAGS_N];
    UNROLLED(j, FRAGS_N) x[j] = packed[columns[j] + 256 * step + quartet_at(step) % 4 + (64 * member + 32 * side)];
    UNROLLED(pair, 2) UNROLLED(i, FRAGS_M) {
      const Weights w = weights_fragment(band_weights(pieces[2 * i][member], 2 * side + pair, bands[2 * i], live),
                                         band_weights(pieces[2 * i + 1][member], 2 * side + pair, bands[2 * i + 1], live));
      UNROLLED(j, FRAGS_N) sums[i][j] = coopMatMulAdd(w, columns_fragment(pair == 0 ? x[j].xy : x[j].zw), sums[i][j]);
    }
  }
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) {
    totals[i][j] = fma(as_floats(sums[i][j]), vec2(bands[2 * i].unit, bands[2 * i + 1].unit).xxyy, totals[i][j]);
  }
}

void main() {
  if (!locate_tile()) return;
  prepare_decoding();
  const uint g = gl_SubgroupInvocationID / 4;
  const uint along_k = gl_SubgroupID / GRID_M;
  UNROLLED(i, LANE_ROWS) rows[i] = row_start(gl_SubgroupID % GRID_M * FRAGS_M * 16 + i * 8 + g);
  if (PREFETCH != 0) load_step(min(along_k, STEPS - 1));
  float units_of_columns[FRAGS_N];
  UNROLLED(j, FRAGS_N) {
    const uint column = activations_start(j * 8 + g);
    columns[j] = fragment_order(column, 0, 32 * STEPS);
    units_of_columns[j] = column_units[column];
  }
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) totals[i][j] = vec4(0.0);

  for (uint step = along_k; step < STEPS; step += GRID_K) {
    if (PREFETCH == 0) load_step(step);
    pieces = coming;
    if (PREFETCH != 0 && step + GRID_K < STEPS) load_step(step + GRID_K);
    Band bands[LANE_ROWS];
    UNROLLED(i, LANE_ROWS) bands[i].least = ~0u;
    bool has_smaller;
    do {
      has_smaller = false;
      UNROLLED(i, LANE_ROWS) bands[i] = next_band(pieces[i], bands[i].least, has_smaller);
      multiply(step, bands);
    } while (HAS_BANDS != 0 && subgroupAny(has_smaller));
  }
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) give_share(i * FRAGS_N + j, totals[i][j] * units_of_sums(units_of_columns[j]));
  add_shares();
}
