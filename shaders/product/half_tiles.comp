#version 450
// The matrix product in packed fp16, for a device without cooperative matrices. A thread keeps ROWS x COLS pairs of
// sums, and moves them to fp32 now and then.
#ifndef DEPTH
#define DEPTH 32  // Values of k per barrier.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define B_PACKED 1
#define LEAST_SLAB 1
#include "thread_tiles.glsl"
#include <blocks.glsl>
#include "units.glsl"
#include "half_weights.glsl"
#include "tile.glsl"
#include "tile_units.glsl"
#include "half_slabs.glsl"
#include "epilogue.glsl"

void main() {
  if (!locate_tile()) return;
  prepare_slabs();
  fetch_slab(k_begin);
  f16vec2 sums[ROWS][COLS];
  float totals[ROWS][COLS];
  UNROLLED(row, ROWS) UNROLLED(column, COLS) sums[row][column] = f16vec2(0.0), totals[row][column] = 0.0;

  for (uint at = k_begin; at < k_end; at += DEPTH) {
    barrier();
    publish_slab(at);
    if (at + DEPTH < k_end) fetch_slab(at + DEPTH);
    barrier();
    [[dont_unroll]] for (uint eight = 0; eight < EIGHTS; ++eight) {
      uvec4 w[ROWS];
      UNROLLED(row, ROWS) w[row] = slabs[own_row(row) * PITCH + eight];
      UNROLLED(column, COLS) {
        const uvec4 x = slabs[B_BASE + own_column(column) * PITCH + eight];
        UNROLLED(i, 4) UNROLLED(row, ROWS) sums[row][column] = fma(unpackFloat2x16(w[row][i]), unpackFloat2x16(x[i]), sums[row][column]);
      }
    }
    // Unlike a matrix unit, it rounds after every product, so its sums are shorter.
    if ((at + DEPTH) % (HALF_SUM_LENGTH / 2) != 0 && at + DEPTH < k_end) continue;
    UNROLLED(row, ROWS) UNROLLED(column, COLS) {
      totals[row][column] += float(sums[row][column].x + sums[row][column].y);
      sums[row][column] = f16vec2(0.0);
    }
  }
  UNROLLED(column, COLS) UNROLLED(row, ROWS) {
    if (!in_tile(own_row(row), own_column(column))) continue;
    // In this order, since the product of the two units may underflow.
    const float value = (totals[row][column] * column_unit(own_column(column))) * row_unit(own_row(row));
    store_result(result_index(own_row(row), own_column(column)), value);
  }
}
