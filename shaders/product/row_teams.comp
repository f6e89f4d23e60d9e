#version 450
// Matrix times one column. A team of LANES threads takes ROWS whole rows, so no sum crosses a subgroup, and the
// workgroup readies the activations once, in shared memory. METHOD is METHOD_FLOAT_BITS or METHOD_HALF.
#ifndef WG
#define WG 256  // Larger workgroups ready the activations less often; smaller ones spread more evenly over the device.
#endif
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef LANES
#define LANES SUBGROUP  // Threads in a team; it divides the subgroup size.
#endif
#ifndef ROWS
#define ROWS 4  // More rows reuse each read of the activations; fewer give more threads.
#endif
#ifndef STEPS
#define STEPS 2  // Pieces of each row that a thread has in flight.
#endif
#ifndef MAX_PIECES
#define MAX_PIECES 256  // Room in shared memory: at least k / 16.
#endif

#define TILE_ROWS (WG / LANES * ROWS)
#define TILE_COLUMNS 1
#define SUMS (ROWS > 4 ? 8 : ROWS > 2 ? 4 : ROWS)
#include <group.glsl>
#include <blocks.glsl>
#include <lane_sums.glsl>
#include "activations.glsl"
#include "piece_dot.glsl"
#include "tile.glsl"
#include "epilogue.glsl"

#if METHOD == METHOD_FLOAT_BITS
shared vec4 staged[4][MAX_PIECES];

void stage(uint index, vec4 quads[4]) { UNROLLED(i, 4) staged[i][index] = quads[i]; }

Operand staged_operand(uint index) {
  vec4 quads[4];
  UNROLLED(i, 4) quads[i] = staged[i][index];
  return ready_activations(quads);
}
#else
shared uvec4 staged[2][MAX_PIECES];
shared float staged_scales[MAX_PIECES];

void stage(uint index, vec4 quads[4]) {
  const Operand x = ready_activations(quads);
  uvec4 words[2];
  UNROLLED(i, 8) words[i / 4][i % 4] = packFloat2x16(x.pairs[i]);
  UNROLLED(i, 2) staged[i][index] = words[i];
  staged_scales[index] = x.scale;
}

Operand staged_operand(uint index) {
  const uvec4 words[2] = uvec4[](staged[0][index], staged[1][index]);
  Operand x;
  UNROLLED(i, 8) x.pairs[i] = unpackFloat2x16(words[i / 4][i % 4]);
  x.scale = staged_scales[index];
  return x;
}
#endif

uint lane, team_row;
Piece pieces[STEPS][ROWS];

// Past the end of a row it repeats the last piece, so that loads need no branch.
uint piece_index(uint first, uint step) {
  const uint index = first + step * LANES + lane;
  return k % (16 * LANES * STEPS) == 0 ? index : min(index, k / 16 - 1);
}

void load_pieces(uint first) {
  UNROLLED_ON_GPU(step, STEPS) UNROLLED_ON_GPU(row, ROWS) {
    pieces[step][row] = load_piece(row_start(team_row + row), piece_index(first, step));
  }
}

void main() {
  if (!locate_tile()) return;
  lane = thread_index() % LANES;
  team_row = thread_index() / LANES * ROWS;
  const uint b = activations_start(0);

  // These loads need not wait for an expert's ID, and the weights are on their way while they are made ready.
  vec4 loaded[4];
  const bool stages = thread_index() < k / 16;
  if (stages) UNROLLED(quad, 4) loaded[quad] = activation_quad(b + 16 * thread_index() + 4 * quad);
  load_pieces(0);
  if (stages) stage(thread_index(), loaded);
  for (uint index = thread_index() + WG; index < k / 16; index += WG) {
    UNROLLED(quad, 4) loaded[quad] = activation_quad(b + 16 * index + 4 * quad);
    stage(index, loaded);
  }
  barrier();

  float sums[SUMS];
  UNROLLED(i, SUMS) sums[i] = 0.0;
  for (uint first = 0;;) {
    UNROLLED_ON_GPU(step, STEPS) {
      if (k % (16 * LANES * STEPS) != 0 && first + step * LANES + lane >= k / 16) continue;
      const Operand x = staged_operand(piece_index(first, step));
      UNROLLED_ON_GPU(row, ROWS) {
        const Operand w = ready_weights(pieces[step][row]);
        sums[row] = fma(piece_dot(w, x), w.scale, sums[row]);
      }
    }
    first += STEPS * LANES;
    if (first >= k / 16) break;
    load_pieces(first);
  }

  sum_across_lanes(sums, lane);
  UNROLLED(i, SUMS_PER_LANE) {
    const uint row = first_sum(lane) + i;
    if (owns_sums(lane) && row < ROWS && in_tile(team_row + row, 0)) store_result(result_index(team_row + row, 0), sums[i]);
  }
}
