#version 450
// Matrix times a few columns. A workgroup's threads lie along k, each with one piece of ROWS rows at a time.
// piece_dot.glsl has the choices of METHOD.
#ifndef ROWS
#define ROWS 4  // More rows reuse each load of the activations; fewer give more workgroups.
#endif
#ifndef TILE_COLUMNS
#define TILE_COLUMNS 1  // At most 8.
#endif

#define TILE_ROWS ROWS
#include <group.glsl>
#include <blocks.glsl>
#include "activations.glsl"
#include "piece_dot.glsl"
#include "tile.glsl"
#include "epilogue.glsl"

#define SUMS (ROWS * (TILE_COLUMNS > 4 ? 8 : TILE_COLUMNS > 2 ? 4 : TILE_COLUMNS))

void write_sum(uint index, float sum) {
  if (in_tile(index % ROWS, index / ROWS)) store_result(result_index(index % ROWS, index / ROWS), sum);
}

#if SUBGROUP > 0
#define LANES SUBGROUP
#include <lane_sums.glsl>
#define SHARERS (WG / SUBGROUP)
#else
#define SHARERS WG
#endif

shared float partial_sums[SHARERS][SUMS + 1];

void write_sums(float sums[SUMS]) {
#if SUBGROUP > 0
  const uint lane = gl_SubgroupInvocationID;
  sum_across_lanes(sums, lane);
  if (owns_sums(lane)) UNROLLED(i, SUMS_PER_LANE) partial_sums[gl_SubgroupID][first_sum(lane) + i] = sums[i];
#else
  UNROLLED(i, SUMS) partial_sums[thread_index()][i] = sums[i];
#endif
  barrier();
  [[unroll]] for (uint reach = SHARERS / 2; reach >= 8; reach /= 2) {
    for (uint item = thread_index(); item < reach * SUMS; item += WG) {
      partial_sums[item / SUMS][item % SUMS] += partial_sums[item / SUMS + reach][item % SUMS];
    }
    barrier();
  }
  for (uint index = thread_index(); index < SUMS; index += WG) {
    float sum = partial_sums[0][index];
    UNROLLED(other, MIN(SHARERS, 8) - 1) sum += partial_sums[other + 1][index];
    write_sum(index, sum);
  }
}

void main() {
  if (!locate_tile()) return;
  prepare_decoding();
  uint b[TILE_COLUMNS];
  UNROLLED(column, TILE_COLUMNS) b[column] = activations_start(column);
  float sums[SUMS];
  UNROLLED(i, SUMS) sums[i] = 0.0;

  for (uint index = thread_index(); index < k / 16; index += WG) {
    // First, since these loads need not wait for an expert's ID.
    vec4 loaded[TILE_COLUMNS][4];
    UNROLLED(column, TILE_COLUMNS) UNROLLED(quad, 4) loaded[column][quad] = activation_quad(b[column] + 16 * index + 4 * quad);
    Piece pieces[ROWS];
    UNROLLED_ON_GPU(row, ROWS) pieces[row] = load_piece(row_start(row), index);
    Operand x[TILE_COLUMNS];
    UNROLLED(column, TILE_COLUMNS) x[column] = ready_activations(loaded[column]);
    UNROLLED_ON_GPU(row, ROWS) {
      const Operand w = ready_weights(pieces[row]);
      UNROLLED(column, TILE_COLUMNS) {
        sums[column * ROWS + row] = fma(piece_dot(w, x[column]), w.scale, sums[column * ROWS + row]);
      }
    }
  }
  write_sums(sums);
}
