// A subgroup's rows on the matrices of fragments.glsl, whose scores and weights never leave their registers.
#ifndef SUBGROUP
#define SUBGROUP 32  // The only size that the layout holds for.
#endif
#ifndef WG
#define WG 128  // Threads.
#endif
#ifndef ROWS
#define ROWS 16  // Of a subgroup: 16, or 8, which leaves the other rows of a matrix to the queries' second term.
#endif
#ifndef BLOCKS
#define BLOCKS 1  // Of 16 keys, in a step.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#define ACC16 0
#include <group.glsl>
#include <fragments.glsl>
#include "operands.glsl"
#include "halves.glsl"
#include "cache_tiles.glsl"

#define SUBGROUPS (WG / SUBGROUP)
#define LANE_ROWS (ROWS / 8)
#define QUERY_TERMS (ROWS == 8 ? 1 : TERMS)
#define K_TILES (HSK / 64)
#define V_TILES (HSV / 64)
#define BOTH_MASKED 0xFC00FC00u

Weights query[QUERY_TERMS][HSK / 16], weights[BLOCKS];
Sums products[BLOCKS][2], sums[HSV / 8];
float peaks[LANE_ROWS], totals[LANE_ROWS], query_units[LANE_ROWS], slopes[LANE_ROWS];
uint mask_starts[LANE_ROWS], coming_key;
uvec2 coming_masks[BLOCKS][LANE_ROWS], masks[BLOCKS][LANE_ROWS];
vec4 finished[BLOCKS][2];
vec2 units;

float row_max(float value) {
  value = max(value, subgroupShuffleXor(value, 1));
  return max(value, subgroupShuffleXor(value, 2));
}

// Unchanged, but the compiler can no longer move the work that made it to where it is used.
uvec2 kept(uvec2 pairs) { return subgroupShuffle(pairs, gl_SubgroupInvocationID); }

void begin_rows(uint first) {
  g = gl_SubgroupInvocationID / 4;
  t = gl_SubgroupInvocationID % 4;
  vec4 quads[LANE_ROWS][HSK / 16];
  UNROLLED(r, LANE_ROWS) {
    const uint row = first + 8 * r + g;
    float largest = 0.0;
    UNROLLED(step, HSK / 16) {
      quads[r][step] = queries[query_start(row) + step / 2 * 8 + 2 * t + step % 2];
      largest = max(largest, largest_of(abs(quads[r][step])));
    }
    query_units[r] = unit_for(row_max(largest));
    UNROLLED(step, HSK / 16) quads[r][step] = (K_FORMAT == FORMAT_F16 ? quads[r][step] : quads[r][step].xzyw) * (1.0 / query_units[r]);
    peaks[r] = LOWEST;
    totals[r] = 0.0;
    slopes[r] = slope_of(row);
    mask_starts[r] = mask_start(row);
  }
  UNROLLED(term, QUERY_TERMS) UNROLLED(step, HSK / 16) {
    query[term][step] = weights_fragment(kept(halves_of(quads[0][step], term)), kept(halves_of(quads[LANE_ROWS - 1][step], ROWS == 8 ? 1 : term)));
  }
  UNROLLED(i, HSV / 8) sums[i] = Sums(0.0);
  UNROLLED(block, BLOCKS) UNROLLED(i, 2) products[block][i] = Sums(0.0);
}

// Keys come in whole fours. Past the last a lane repeats it, and take_masks hides that.
void fetch_masks(uint first) {
  coming_key = first + 4 * t;
  UNROLLED(block, BLOCKS) UNROLLED(r, LANE_ROWS) {
    const uint at = (mask_starts[r] + min(coming_key + 16 * block, key_end - 4)) / 4 * 2;
    coming_masks[block][r] = MASK != 0 ? uvec2(mask[at], mask[at + 1]) : uvec2(0);
  }
}

void take_masks() {
  UNROLLED(block, BLOCKS) UNROLLED(r, LANE_ROWS) {
    masks[block][r] = mix(coming_masks[block][r], uvec2(BOTH_MASKED), bvec2(coming_key + 16 * block >= key_end));
  }
}

// Hands the products to weigh(), and starts new ones.
void finish_products() {
  UNROLLED(block, BLOCKS) UNROLLED(i, 2) finished[block][i] = as_floats(products[block][i]), products[block][i] = Sums(0.0);
}

void multiply_keys(Tile keys, const uint block, const uint slice, const uint key_term) {
  UNROLLED(term, key_term == 0 ? QUERY_TERMS : 1) UNROLLED(step, 4) UNROLLED(i, 2) {
    products[block][i] = coopMatMulAdd(query[term][4 * slice + step], tile_columns(keys, 4 * i + step), products[block][i]);
  }
}

// Turns the step's products into its weights, and multiplies the sums by `change`. It scales them in every step, since
// a branch around them costs more in copies.
void weigh(float change) {
  vec4 scores[BLOCKS][LANE_ROWS];
  UNROLLED(r, LANE_ROWS) {
    float highest = peaks[r];
    UNROLLED(block, BLOCKS) {
      const vec4 left = finished[block][0], right = finished[block][1];
      const vec4 upper = vec4(left.xy, right.xy), lower = vec4(left.zw, right.zw);
      const vec4 own = ROWS == 8 ? upper + lower : r == 0 ? upper : lower;
      const float factor = query_units[r] * (units.x * product_scale());
      const vec4 masked = vec4(unpackHalf2x16(masks[block][r].x), unpackHalf2x16(masks[block][r].y));
#if SOFT_CAP
      UNROLLED(i, 4) scores[block][r][i] = score_of(own[i] * factor, masked[i], slopes[r]);
#else
      // As score_of, with one operation less. A masked key may hold anything.
      precise const vec4 sloped = fma(own, vec4(factor), masked * slopes[r]);
      scores[block][r] = mix(sloped, masked, equal(masked, vec4(MINUS_INFINITY)));
#endif
      highest = max(highest, largest_of(scores[block][r]));
    }
    highest = row_max(highest);
    const float factor = exp2(peaks[r] - highest);
    peaks[r] = highest;
    totals[r] *= factor;
    UNROLLED(i, HSV / 8) UNROLLED(j, 2) sums[i][2 * r + j] *= factor * change;
  }
  UNROLLED(block, BLOCKS) {
    uvec2 pairs[2] = uvec2[](uvec2(0), uvec2(0));
    UNROLLED(r, LANE_ROWS) {
      precise const vec4 below = scores[block][r] - peaks[r];
      const vec4 lifted = exp2(below + LIFT);
      totals[r] += (lifted.x + lifted.y) + (lifted.z + lifted.w);
      pairs[r] = uvec2(packFloat2x16(f16vec2(lifted.xy)), packFloat2x16(f16vec2(lifted.zw)));
    }
    weights[block] = weights_fragment(pairs[0], pairs[1]);
  }
}

void add_values(Tile values, const uint block, const uint slice) {
  UNROLLED(i, 8) sums[8 * slice + i] = coopMatMulAdd(weights[block], tile_columns(values, i), sums[8 * slice + i]);
}

void end_rows() { UNROLLED(r, LANE_ROWS) UNROLLED(i, 2) totals[r] += subgroupShuffleXor(totals[r], 1 << i); }

// A lane has HSV / 16 quads of each of its rows.
uint own_quad(uint index) { return index / 4 * 16 + 4 * t + index % 4; }
Share own_share(const uint r, const uint index) {
  vec4 quad;
  UNROLLED(i, 4) quad[i] = sums[index / 4 * 8 + index % 2 * 4 + i][2 * r + index / 2 % 2];
  return Share(peaks[r], totals[r] * exp2(-LIFT), quad * (units.y * exp2(-LIFT)));
}
