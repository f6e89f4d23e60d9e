#version 450
// Matrix times one column, for any format. A team of threads takes ROWS whole rows, a quartet of each at a time, and the
// workgroup readies the activations in shared memory, a stage of them at a time.
//
// With METHOD_BYTES an activation is PLANES bytes under its group's scales. Codes then need no
// conversion, a dot product takes four of them, and the sums are exact, so that a bias or a minimum cancels.
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef TEAM
#define TEAM SUBGROUP  // Threads along a row: a power of two, within a subgroup or of several.
#endif
#ifndef ROWS
#define ROWS 2  // 1, 2 or 4. More rows reuse each read of the activations; fewer give more threads.
#endif
#ifndef STEPS
#define STEPS 1  // Quartets of each row that a thread has in flight. Each is loaded anew as soon as it has been used.
#endif
#ifndef ROUNDS
#define ROUNDS 1  // Sets of rows that a team takes in turn. More than one only if a stage holds a whole row.
#endif
#ifndef STAGE
#define STAGE 64  // Quartets in shared memory: a multiple of 8 and, unless it is a whole row, of TEAM * STEPS.
#endif
#ifndef PLANES
#define PLANES 1  // 1, 2 or 3.
#endif

#define LANES MIN(TEAM, SUBGROUP)
#define SUMS ROWS
#define ROUND_ROWS (WG / TEAM * ROWS)
#define TILE_ROWS (ROUND_ROWS * ROUNDS)
#define TILE_COLUMNS 1
#define QUARTETS (k / 64)
#include <group.glsl>
#include <blocks.glsl>
#include <lane_sums.glsl>
#include "activations.glsl"
#include "piece_dot.glsl"
#include "tile.glsl"
#include "epilogue.glsl"
#include "prologue.glsl"
#include "staged_quartets.glsl"

uint lane, team_row;
Loaded pieces[STEPS][ROWS][4];
float sums[SUMS];

// Past the end of a row it repeats the last quartet, so that loads need no branch.
void load_quartets(uint first_team_row, uint wanted, uint step) {
  const uint quartet = QUARTETS % (TEAM * STEPS) == 0 ? wanted : min(wanted, QUARTETS - 1);
  UNROLLED_ON_GPU(row, ROWS) {
    const uint start = row_start(first_team_row + row);
    UNROLLED(member, 4) pieces[step][row][member] = load_quartet_piece(start, quartet, member);
  }
}

void add_quartets(uint place, uint step) {
  UNROLLED_ON_GPU(group, GROUPS) {
    const Staged x = staged_group(place, group);
    UNROLLED_ON_GPU(row, ROWS) {
      sums[row] = add_group(sums[row], shared_member(pieces[step][row], group * GROUP),
                            shared_member(pieces[step][row], group * GROUP + GROUP - 1), x);
    }
  }
}

#if TEAM > SUBGROUP
shared float subgroup_sums[TEAM / SUBGROUP][TILE_ROWS];
#endif

void finish_rows() {
  sum_across_lanes(sums, lane % LANES);
  UNROLLED(i, SUMS_PER_LANE) {
    const uint row = team_row + first_sum(lane % LANES) + i;
#if PROLOGUE == PROLOGUE_NORM
    sums[i] *= staged_factor;
#endif
#if TEAM > SUBGROUP
    if (owns_sums(lane % LANES)) subgroup_sums[lane / LANES][row] = sums[i];
#else
    if (owns_sums(lane) && in_tile(row, 0)) store_result(result_index(row, 0), sums[i]);
#endif
  }
}

void main() {
  if (!locate_tile()) return;
  prepare_decoding();
  lane = thread_index() % TEAM;
  team_row = thread_index() / TEAM * ROWS;

  // These loads need not wait for an expert's ID, and the weights are on their way while they are made ready.
  begin_stage(0);
  UNROLLED_ON_GPU(step, STEPS) load_quartets(team_row, step * TEAM + lane, step);
  finish_stage(0);

  for (uint round = 0; round < ROUNDS; ++round, team_row += ROUND_ROWS) {
    UNROLLED(i, SUMS) sums[i] = 0.0;
    for (uint first = 0; first < QUARTETS; first += STEPS * TEAM) {
      const uint place = QUARTETS > STAGE ? first % STAGE : first;
      if (QUARTETS > STAGE && first > 0 && place == 0) {
        begin_stage(first);
        barrier();
        finish_stage(first);
      }
      const bool ends_row = first + STEPS * TEAM >= QUARTETS;
      UNROLLED_ON_GPU(step, STEPS) {
        if (QUARTETS % (TEAM * STEPS) == 0 || first + step * TEAM + lane < QUARTETS) add_quartets(place + step * TEAM + lane, step);
        // In the last turn all lanes load one quartet again, which costs less than a branch.
        const bool is_last = ends_row && round + 1 == ROUNDS;
        const uint next = mix(first + STEPS * TEAM, 0u, ends_row) + step * TEAM + lane;
        load_quartets(team_row + uint(ends_row != is_last) * ROUND_ROWS, mix(next, first, is_last), step);
      }
    }
    finish_rows();
  }
#if TEAM > SUBGROUP
  barrier();
  for (uint row = thread_index(); row < TILE_ROWS; row += WG) {
    float sum = 0.0;
    UNROLLED(i, TEAM / SUBGROUP) sum += subgroup_sums[i][row];
    if (in_tile(row, 0)) store_result(result_index(row, 0), sum);
  }
#endif
}
