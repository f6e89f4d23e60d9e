#version 450
// NVFP4 matrix times one column, in fp16. As in row_teams.comp a subgroup takes whole rows, but a thread takes a span
// of neighbouring pieces, whose scales it decodes and applies together, and its loads run on into the next rows.
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef PIECES
#define PIECES 4  // The span: half a block or a whole one.
#endif
#ifndef ROWS
#define ROWS 2  // More rows reuse each read of the activations; fewer give more threads.
#endif
#ifndef STEPS
#define STEPS 1  // Spans of each row that a thread has in flight. Each is loaded anew as soon as it has been used.
#endif
#ifndef ROUNDS
#define ROUNDS 1  // Sets of rows that a subgroup takes in turn, for one readying of the activations.
#endif
#ifndef MAX_SPANS
#define MAX_SPANS (256 / PIECES)  // Room in shared memory: at least the spans of a row.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define LANES SUBGROUP
#define ROUND_ROWS (WG / LANES * ROWS)
#define TILE_ROWS (ROUND_ROWS * ROUNDS)
#define TILE_COLUMNS 1
#define SUMS (ROWS > 2 ? 4 : ROWS)
#define RAGGED (SPANS % (LANES * STEPS) != 0)
#include <group.glsl>
#include <blocks.glsl>
#include <lane_sums.glsl>
#include "activations.glsl"
#include "tile.glsl"
#include "spans.glsl"
#include "epilogue.glsl"

uint lane;
Piece pieces[STEPS][ROWS][PIECES];
float sums[SUMS];

// Past the end of a row it repeats the last span, so that loads need no branch.
uint span_index(uint first, uint step) {
  const uint span = first + step * LANES + lane;
  return RAGGED ? min(span, SPANS - 1) : span;
}

// A set of rows that would pass the last row moves back, so that its rows are always evenly spaced.
uint set_start(uint wanted_row) { return min(wanted_row, m - ROWS); }

void load_spans(uint wanted_row, uint first, uint step) {
  const uint span = span_index(first, step);
  const uint block = (matrix_start + set_start(wanted_row) * ROW_BLOCKS + span / (4 / PIECES)) & BLOCK_BITS;
  UNROLLED_ON_GPU(row, ROWS) UNROLLED(i, PIECES) {
    pieces[step][row][i] = load_piece(block + row * ROW_BLOCKS, span % (4 / PIECES) * PIECES + i);
  }
}

void add_spans(uint first, uint step) {
  const uint span = span_index(first, step);
  f16vec2 totals[ROWS];
  UNROLLED_ON_GPU(i, PIECES) {
    const uvec4 x[2] = uvec4[](staged[2 * i][span], staged[2 * i + 1][span]);
    UNROLLED_ON_GPU(row, ROWS) {
      const f16vec2 sum = piece_sum(pieces[step][row][i], x);
      const f16vec2 scale = span_scale(pieces[step][row][PIECES - 1], i);
      totals[row] = i == 0 ? sum * scale : fma(sum, scale, totals[row]);
    }
  }
  UNROLLED(row, ROWS) sums[row] = fma(float(totals[row].x + totals[row].y), staged_scales[span], sums[row]);
}

void main() {
  if (!locate_tile()) return;
  lane = thread_index() % LANES;
  uint wanted_row = first_row + thread_index() / LANES * ROWS;

  // The weights are on their way while the activations are made ready.
  begin_staging();
  UNROLLED_ON_GPU(step, STEPS) load_spans(wanted_row, 0, step);
  finish_staging();

  for (uint round = 0; round < ROUNDS; ++round, wanted_row += ROUND_ROWS) {
    UNROLLED(i, SUMS) sums[i] = 0.0;
#if !DEVICE_IS_CPU && MAX_SPANS / LANES * ROWS * PIECES <= 64
    [[unroll]]
#endif
    for (uint first = 0; first < SPANS; first += STEPS * LANES) {
      const bool ends_row = first + STEPS * LANES >= SPANS;
      UNROLLED_ON_GPU(step, STEPS) {
        if (!RAGGED || first + step * LANES + lane < SPANS) add_spans(first, step);
        if (ends_row && round + 1 == ROUNDS) continue;
        load_spans(ends_row ? wanted_row + ROUND_ROWS : wanted_row, ends_row ? 0 : first + STEPS * LANES, step);
      }
    }
    sum_across_lanes(sums, lane);
    UNROLLED(i, SUMS_PER_LANE) {
      const uint place = first_sum(lane) + i;
      const uint row = set_start(wanted_row) + place;
      if (owns_sums(lane) && place < ROWS && row >= wanted_row) store_result(result_index(row - first_row, 0), sums[i]);
    }
  }
}
