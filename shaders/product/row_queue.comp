#version 450
// A tall NVFP4 matrix times one column, in fp16. A team of threads takes a row, a block to each, so a thread always
// meets the same activations and keeps them in registers. That draws less power, which is what limits a long run.
// Workgroups stay to the end and take rounds of rows from a queue, because equal shares do not finish together.
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef TEAMS
#define TEAMS 4  // In a workgroup.
#endif
#ifndef ROWS
#define ROWS 4  // Of a team in each round. Tickets are slow to draw, so a round should have many rows.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define LANES SUBGROUP
#define TEAM (WG / TEAMS)
#define TILE_ROWS (TEAMS * ROWS)
#define TILE_COLUMNS 1
#define SUMS (ROWS > 4 ? 8 : ROWS > 2 ? 4 : ROWS)
#define PIECES 4
#define FUSED_BINDING 4
#define MAX_SPANS TEAM
#include <group.glsl>
#include <blocks.glsl>
#include <lane_sums.glsl>
#include "activations.glsl"
#include "tile.glsl"
#include "spans.glsl"
#include "epilogue.glsl"

layout(binding = 3) coherent buffer Queue { uint tickets[]; };

// Two of each, used in turn, so that a round needs one barrier.
shared float subgroup_sums[2][TEAM / LANES][TILE_ROWS];
shared uint drawn[2];

uint member, team;

// A last round that would pass the last row moves back, so that its rows are evenly spaced too.
uint round_start(uint round) { return min(round * TILE_ROWS, m - TILE_ROWS); }

uint block_of(uint round, uint row) {
  const uint span = TEAM == SPANS ? member : min(member, SPANS - 1);
  return (((round_start(round) + team * ROWS) * ROW_BLOCKS + span) & BLOCK_BITS) + row * ROW_BLOCKS;
}

// A block's first and last word, loaded a round early. They bring those between into the cache, which then holds
// what would otherwise need registers.
uvec2 ends[ROWS];

void load_ends(uint round) {
  UNROLLED(row, ROWS) ends[row] = BLOCK_ENDS(block_of(round, row));
}

void main() {
  if (!locate_tile()) return;
  member = thread_index() % TEAM;
  team = thread_index() / TEAM;
  const uint rounds = CEIL_DIV(m, TILE_ROWS);
  // A workgroup's first two rounds need no ticket.
  uint round = group_index();
  uint next = round + gl_NumWorkGroups.x;

  begin_staging();
  load_ends(round);
  finish_staging();
  uvec4 x[PIECES][2];
  UNROLLED(i, 2 * PIECES) x[i / 2][i % 2] = staged[i][min(member, SPANS - 1)];
  const float x_scale = member < SPANS ? staged_scales[member] : 0.0;

  for (uint turn = 0; round < rounds; turn ^= 1) {
    Piece pieces[ROWS][PIECES];
    UNROLLED(row, ROWS) {
      UNROLLED(i, PIECES) pieces[row][i] = load_piece(block_of(round, row), i);
      RESTORE_ENDS(pieces[row][PIECES - 1], ends[row]);
    }
    // The index is zero. NVIDIA's compiler waits at once for an atomic whose address it knows all lanes to share.
    uint ticket;
    if (thread_index() == 0) ticket = atomicAdd(tickets[gl_LocalInvocationID.x * gl_WorkGroupID.z], 1);
    if (next < rounds) load_ends(next);

    float sums[SUMS];
    UNROLLED(i, SUMS) sums[i] = 0.0;
    UNROLLED(row, ROWS) {
      f16vec2 total;
      UNROLLED(i, PIECES) {
        const f16vec2 sum = piece_sum(pieces[row][i], x[i]);
        const f16vec2 scale = span_scale(pieces[row][PIECES - 1], i);
        total = i == 0 ? sum * scale : fma(sum, scale, total);
      }
      sums[row] = float(total.x + total.y) * x_scale;
    }
    const uint lane = member % LANES;
    sum_across_lanes(sums, lane);
    UNROLLED(i, SUMS_PER_LANE) {
      const uint place = first_sum(lane) + i;
      if (owns_sums(lane) && place < ROWS) subgroup_sums[turn][member / LANES][team * ROWS + place] = sums[i];
    }
    if (thread_index() == 0) {
      drawn[turn] = 2 * gl_NumWorkGroups.x + ticket;
      // Every round draws one, so this is the last, and the next run starts from zero.
      if (ticket == rounds - 1) atomicExchange(tickets[0], 0);
    }
    barrier();

    const uint row = round_start(round) + thread_index();
    if (thread_index() < TILE_ROWS && row >= round * TILE_ROWS) {
      float sum = 0.0;
      UNROLLED(i, TEAM / LANES) sum += subgroup_sums[turn][i][thread_index()];
      store_result(row, sum);
    }
    round = next;
    next = drawn[turn];
  }
}
