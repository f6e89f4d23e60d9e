#version 450
// The matrix product on integer dot products.
#extension GL_EXT_integer_dot_product : require
#define LEAST_SLAB 1
#define PER_PIECE 1
#include "thread_tiles.glsl"
#include <blocks.glsl>
#include "tile.glsl"
#include "byte_slabs.glsl"
#include "epilogue.glsl"

struct Line { ivec4 codes[GROUP]; vec2 factors; };

Line line_at(uint index, uint group) {
  Line line;
  UNROLLED(j, GROUP) line.codes[j] = ivec4(slabs[index * PITCH + group * GROUP + j]);
  line.factors.x = slab_scales[group * LINES + index];
#ifdef HAS_MINIMUM
  line.factors.y = slab_offsets[group * LINES + index];
#else
  line.factors.y = 0.0;
#endif
  return line;
}

void main() {
  if (!locate_tile()) return;
  prepare_slabs();
  fetch_slab(k_begin);
  float totals[ROWS][COLS];
  UNROLLED(row, ROWS) UNROLLED(column, COLS) totals[row][column] = 0.0;

  for (uint at = k_begin; at < k_end; at += DEPTH) {
    barrier();
    publish_slab(at);
    if (at + DEPTH < k_end) fetch_slab(at + DEPTH);
    barrier();
    [[dont_unroll]] for (uint group = 0; group < GROUPS; ++group) {
      Line w[ROWS];
      UNROLLED(row, ROWS) w[row] = line_at(own_row(row), group);
      UNROLLED(column, COLS) {
        const Line x = line_at(TILE_ROWS + own_column(column), group);
        UNROLLED(row, ROWS) {
          int dot = 0;
          UNROLLED(i, 4 * GROUP) dot += dotPacked4x8EXT(w[row].codes[i / 4][i % 4], x.codes[i / 4][i % 4]);
          totals[row][column] = add_group(totals[row][column], float(dot), w[row].factors, x.factors);
        }
      }
    }
  }
  UNROLLED(column, COLS) UNROLLED(row, ROWS) {
    if (in_tile(own_row(row), own_column(column))) store_result(result_index(own_row(row), own_column(column)), totals[row][column]);
  }
}
