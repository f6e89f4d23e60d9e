#version 450
// The product on matrices that are filled in registers, for any format. Lane t takes quartet t of every 256 values. Each
// such step of a row has a unit of its own, so no earlier pass reads the weights.
#ifndef ONE_SUM
#define ONE_SUM 0  // 1 moves the sums into each step's unit, which takes half the registers of adding each step to totals.
#endif             // That needs fp32 sums, and scales that are no further apart than fp16's.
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
// Wide tiles have no registers to spare, and narrow ones no time to wait for a load at the end.
#define LATE_UNITS (FRAGS_N > 2)

layout(binding = 1) readonly buffer Packed { uvec4 packed[]; };
layout(binding = ROUTING == ROUTING_BATCH ? 3 : 4) readonly buffer ColumnUnits { float column_units[]; };

uint rows[LANE_ROWS], columns[FRAGS_N];
Piece pieces[LANE_ROWS][4];
Loaded coming[LANE_ROWS][4];
Sums sums[FRAGS_M][FRAGS_N];
#if ONE_SUM
// Under any unit but that of a step of zeros.
#define LEAST_UNIT exp2(-45.0)
float units_of_rows[LANE_ROWS];

void begin_sums() {
  UNROLLED(i, LANE_ROWS) units_of_rows[i] = 1.0;
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) sums[i][j] = Sums(0.0);
}

void begin_band(Band bands[LANE_ROWS]) {
  UNROLLED(i, LANE_ROWS) {
    const float unit = max(bands[i].unit, LEAST_UNIT);
    const float ratio = units_of_rows[i] / unit;
    UNROLLED(j, FRAGS_N) UNROLLED(e, 2) sums[i / 2][j][i % 2 * 2 + e] *= ratio;
    units_of_rows[i] = unit;
  }
}

void end_band(Band bands[LANE_ROWS]) {}
vec4 total(const uint i, const uint j) { return as_floats(sums[i][j]) * vec2(units_of_rows[2 * i], units_of_rows[2 * i + 1]).xxyy; }
#else
vec4 totals[FRAGS_M][FRAGS_N];

void begin_sums() { UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) totals[i][j] = vec4(0.0); }
void begin_band(Band bands[LANE_ROWS]) { UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) sums[i][j] = Sums(0.0); }

void end_band(Band bands[LANE_ROWS]) {
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) {
    totals[i][j] = fma(as_floats(sums[i][j]), vec2(bands[2 * i].unit, bands[2 * i + 1].unit).xxyy, totals[i][j]);
  }
}

vec4 total(const uint i, const uint j) { return totals[i][j]; }
#endif

// Past the end of a row a lane repeats the last quartet, and takes its weights for zero.
uint wanted_quartet(uint step) { return 4 * step + gl_SubgroupInvocationID % 4; }
uint quartet_at(uint step) { return k % 256 == 0 ? wanted_quartet(step) : min(wanted_quartet(step), QUARTETS - 1); }

void load_step(uint step) {
  UNROLLED(i, LANE_ROWS) UNROLLED(member, 4) coming[i][member] = load_quartet_piece(rows[i], quartet_at(step), member);
}

void multiply(uint step, Band bands[LANE_ROWS]) {
  const bool live = k % 256 == 0 || wanted_quartet(step) < QUARTETS;
  begin_band(bands);
  Scaling scalings[LANE_ROWS];
  UNROLLED(member, 4) UNROLLED(side, 2) {
    if (side == 0 && member % PIECES_PER_SCALE == 0) UNROLLED(i, LANE_ROWS) scalings[i] = band_scaling(pieces[i][member], bands[i], live);
    uvec4 x[FRAGS_N];
    UNROLLED(j, FRAGS_N) x[j] = packed[columns[j] + 256 * step + quartet_at(step) % 4 + (64 * member + 32 * side)];
    UNROLLED(pair, 2) UNROLLED(i, FRAGS_M) {
      const Weights w = weights_fragment(band_weights(pieces[2 * i][member], 2 * side + pair, scalings[2 * i]),
                                         band_weights(pieces[2 * i + 1][member], 2 * side + pair, scalings[2 * i + 1]));
      UNROLLED(j, FRAGS_N) sums[i][j] = coopMatMulAdd(w, columns_fragment(pair == 0 ? x[j].xy : x[j].zw), sums[i][j]);
    }
  }
  end_band(bands);
}

void main() {
  if (!locate_tile()) return;
  prepare_decoding();
  const uint g = gl_SubgroupInvocationID / 4;
  const uint along_k = gl_SubgroupID / GRID_M;
  UNROLLED(i, LANE_ROWS) rows[i] = row_start(gl_SubgroupID % GRID_M * FRAGS_M * 16 + i * 8 + g);
  if (PREFETCH != 0) load_step(min(along_k, STEPS - 1));
  float units_of_columns[FRAGS_N];
  UNROLLED(j, FRAGS_N) columns[j] = fragment_order(activations_start(j * 8 + g), 0, 32 * STEPS);
  if (!LATE_UNITS) UNROLLED(j, FRAGS_N) units_of_columns[j] = column_units[activations_start(j * 8 + g)];
  begin_sums();

  for (uint step = along_k; step < STEPS; step += GRID_K) {
    if (PREFETCH == 0) load_step(step);
    UNROLLED(i, LANE_ROWS) UNROLLED(member, 4) pieces[i][member] = shared_member(coming[i], member);
    if (PREFETCH != 0) load_step(mix(step, step + GRID_K, step + GRID_K < STEPS));
    Band bands[LANE_ROWS];
    UNROLLED(i, LANE_ROWS) bands[i].least = ~0u;
    bool has_smaller;
    do {
      has_smaller = false;
      UNROLLED(i, LANE_ROWS) bands[i] = next_band(pieces[i], bands[i].least, has_smaller);
      multiply(step, bands);
    } while (HAS_BANDS != 0 && subgroupAny(has_smaller));
  }
  if (LATE_UNITS) UNROLLED(j, FRAGS_N) units_of_columns[j] = column_units[activations_start(j * 8 + g)];
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) give_share(i * FRAGS_N + j, total(i, j) * units_of_sums(units_of_columns[j]));
  add_shares();
}
