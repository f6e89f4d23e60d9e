#version 450
// The portable matrix product, in fp32. Tiles of both operands are decoded into shared memory, 16 deep.
#include "thread_tiles.glsl"
#include <blocks.glsl>
#include "activations.glsl"
#include "tile.glsl"
#include "epilogue.glsl"

// Four values of k to an element.
shared vec4 a_tile[4][TILE_ROWS + 2], b_tile[4][TILE_COLUMNS + 2];

void main() {
  if (!locate_tile()) return;
  const uint thread = thread_index();
  uint b[CEIL_DIV(4 * TILE_COLUMNS, WG)];
  UNROLLED(i, CEIL_DIV(4 * TILE_COLUMNS, WG)) b[i] = activations_start((i * WG + thread) / 4) + thread % 4 * 4;
  float sums[ROWS][COLS];
  UNROLLED(row, ROWS) UNROLLED(column, COLS) sums[row][column] = 0.0;

  for (uint at = k_begin; at < k_end; at += 16) {
    barrier();
    UNROLLED(i, CEIL_DIV(4 * TILE_ROWS, WG)) {
      const uint row = (i * WG + thread) / 4;
      if (row < TILE_ROWS) a_tile[thread % 4][row] = piece_values(load_piece(row_start(row), at / 16), thread % 4);
    }
    UNROLLED(i, CEIL_DIV(4 * TILE_COLUMNS, WG)) {
      const uint column = (i * WG + thread) / 4;
      if (column < TILE_COLUMNS) b_tile[thread % 4][column] = activation_quad(b[i] + at);
    }
    barrier();
    for (uint quad = 0; quad < 4; ++quad) {
      vec4 w[ROWS];
      UNROLLED(row, ROWS) w[row] = a_tile[quad][own_row(row)];
      UNROLLED(column, COLS) {
        const vec4 x = b_tile[quad][own_column(column)];
        UNROLLED(row, ROWS) UNROLLED(i, 4) sums[row][column] = fma(w[row][i], x[i], sums[row][column]);
      }
    }
  }
  UNROLLED(column, COLS) UNROLLED(row, ROWS) {
    const uvec2 place = uvec2(own_row(row), own_column(column));
    if (in_tile(place.x, place.y)) store_result(result_index(place.x, place.y), sums[row][column]);
  }
}
