#version 450
// For a few rows. A team of LANES threads takes KEYS keys at a time, each lane a chunk of them, and ends with one score
// in each lane. Every team keeps sums of its own, so the workgroup meets only at the end.
#ifndef WG
#define WG 128  // Threads.
#endif
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef LANES
#define LANES 16  // Of a team: a power of two, at most a subgroup.
#endif
#ifndef ROWS
#define ROWS 4  // Of a tile: a power of two.
#endif
#ifndef KEYS
#define KEYS 4  // A power of two. ROWS * KEYS is at most LANES.
#endif

#extension GL_KHR_shader_subgroup_vote : require
#include <group.glsl>
#include "operands.glsl"
#define SUMS (ROWS * KEYS)
#include <lane_sums.glsl>

#define STEP (WG / LANES * KEYS)
#define K_CHUNKS CEIL_DIV(HSK / 8, LANES)
#define V_CHUNKS CEIL_DIV(HSV / 8, LANES)
// A score may pass its row's peak by this much, so that the sums are seldom scaled anew.
#define HEADROOM 8.0

shared vec4 subgroup_sums[WG / SUBGROUP][ROWS][HSV / 4];
shared vec2 subgroup_weights[WG / SUBGROUP][ROWS];

uint lane;
Chunk query[ROWS][K_CHUNKS], sums[ROWS][V_CHUNKS];
float peak = LOWEST, total = 0.0;  // Of the row whose score this lane gets.

// Lanes past the end of a head repeat its last chunk.
uint chunk_at(uint turn, const uint size) { return min(turn * LANES + lane, size / 8 - 1); }
bool has_chunk(uint turn, const uint size) { return turn * LANES + lane < size / 8; }
float of_lane_with(float value, uint sum) { return subgroupShuffle(value, gl_SubgroupInvocationID - lane + sum * (LANES / SUMS)); }

void raise_peak(float raised) {
  const float factor = exp2(peak - raised);
  peak = raised;
  total *= factor;
  UNROLLED(row, ROWS) {
    const float of_row = of_lane_with(factor, row * KEYS);
    UNROLLED(turn, V_CHUNKS) sums[row][turn] = Chunk(sums[row][turn].low * of_row, sums[row][turn].high * of_row);
  }
}

void take_keys(uint first, float masked, float slope) {
  uvec4 raw_keys[KEYS][K_CHUNKS], raw_values[KEYS][V_CHUNKS];
  UNROLLED(i, KEYS) UNROLLED(turn, K_CHUNKS) raw_keys[i][turn] = load_key(key_row(first + i), chunk_at(turn, HSK));
  UNROLLED(i, KEYS) UNROLLED(turn, V_CHUNKS) raw_values[i][turn] = load_value(value_row(first + i), chunk_at(turn, HSV));

  float products[SUMS];
  UNROLLED(i, SUMS) products[i] = 0.0;
  UNROLLED(i, KEYS) UNROLLED(turn, K_CHUNKS) {
    const Chunk k = decoded(K_FORMAT, raw_keys[i][turn], key_row(first + i), chunk_at(turn, HSK));
    UNROLLED(row, ROWS) UNROLLED(j, 4) {
      products[row * KEYS + i] = fma(k.low[j], query[row][turn].low[j], products[row * KEYS + i]);
      products[row * KEYS + i] = fma(k.high[j], query[row][turn].high[j], products[row * KEYS + i]);
    }
  }
  sum_across_lanes(products, lane);
  const float score = score_of(products[0], masked, slope);
  if (subgroupAny(score > peak + HEADROOM)) {
    float raised = max(peak, score);
    [[unroll]] for (uint partner = LANES / SUMS; partner < LANES / ROWS; partner *= 2) raised = max(raised, subgroupShuffleXor(raised, partner));
    raise_peak(raised);
  }
  const float weight = exp2(score - peak);
  total += weight;

  UNROLLED(i, KEYS) {
    float weights[ROWS];
    UNROLLED(row, ROWS) weights[row] = of_lane_with(weight, row * KEYS + i);
    UNROLLED(turn, V_CHUNKS) {
      const Chunk v = decoded(V_FORMAT, raw_values[i][turn], value_row(first + i), chunk_at(turn, HSV));
      UNROLLED(row, ROWS) {
        sums[row][turn] = Chunk(fma(v.low, vec4(weights[row]), sums[row][turn].low), fma(v.high, vec4(weights[row]), sums[row][turn].high));
      }
    }
  }
}

vec4 sum_of_teams(vec4 value) {
  [[unroll]] for (uint partner = LANES; partner < SUBGROUP; partner *= 2) value += subgroupShuffleXor(value, partner);
  return value;
}

void publish_subgroup(uint own_row) {
  float raised = peak;
  [[unroll]] for (uint partner = LANES; partner < SUBGROUP; partner *= 2) raised = max(raised, subgroupShuffleXor(raised, partner));
  if (LANES < SUBGROUP) raise_peak(raised);
  [[unroll]] for (uint partner = LANES / SUMS; partner < SUBGROUP; partner *= 2) {
    if (partner < LANES / ROWS || partner >= LANES) total += subgroupShuffleXor(total, partner);
  }
  const bool leads = gl_SubgroupInvocationID < LANES;
  if (leads && lane % (LANES / ROWS) == 0) subgroup_weights[gl_SubgroupID][own_row] = vec2(peak, total);
  UNROLLED(row, ROWS) UNROLLED(turn, V_CHUNKS) {
    const Chunk all = Chunk(sum_of_teams(sums[row][turn].low), sum_of_teams(sums[row][turn].high));
    if (!leads || !has_chunk(turn, HSV)) continue;
    subgroup_sums[gl_SubgroupID][row][2 * chunk_at(turn, HSV)] = all.low;
    subgroup_sums[gl_SubgroupID][row][2 * chunk_at(turn, HSV) + 1] = all.high;
  }
}

void main() {
  if (!locate(ROWS)) return;
  lane = thread_index() % LANES;
  const uint team_key = thread_index() / LANES * KEYS;
  const uint own_key = team_key + first_sum(lane) % KEYS;
  const uint own_row = first_sum(lane) / KEYS;
  const uint masks = mask_start(own_row);
  uint coming = load_mask(masks, key_begin + own_key);
  UNROLLED(row, ROWS) UNROLLED(turn, K_CHUNKS) {
    const uint at = query_start(row) + 2 * chunk_at(turn, HSK);
    const float factor = has_chunk(turn, HSK) ? product_scale() : 0.0;
    query[row][turn] = Chunk(queries[at] * factor, queries[at + 1] * factor);
  }
  UNROLLED(row, ROWS) UNROLLED(turn, V_CHUNKS) sums[row][turn] = Chunk(vec4(0.0), vec4(0.0));
  const float slope = slope_of(own_row);

  for (uint start = key_begin; start < key_end; start += STEP) {
    const float masked = mask_in(coming, masks, start + own_key);
    coming = load_mask(masks, start + STEP + own_key);
    if (subgroupAny(masked != MINUS_INFINITY)) take_keys(start + team_key, masked, slope);
  }
  publish_subgroup(own_row);
  barrier();
  for (uint item = thread_index(); item < ROWS * HSV / 4; item += WG) {
    const uint row = item / (HSV / 4);
    const uint quad = item % (HSV / 4);
    Share share = NO_SHARE;
    UNROLLED_ON_GPU(i, WG / SUBGROUP) share = joined(share, Share(subgroup_weights[i][row].x, subgroup_weights[i][row].y, subgroup_sums[i][row][quad]));
    store_share(row, quad, share);
  }
}
