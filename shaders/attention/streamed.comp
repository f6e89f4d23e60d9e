#version 450
// For a few rows. Each subgroup loads keys of its own straight into its matrices, so the workgroup meets only at the end.
#extension GL_KHR_shader_subgroup_arithmetic : require
#define UNIT_PARTS 0
#include "fragment_rows.glsl"

#define STEP (16 * BLOCKS * SUBGROUPS)

// Odd, so that rows fall in different banks.
shared vec4 subgroup_sums[SUBGROUPS][ROWS][HSV / 4 + 1];
shared vec2 subgroup_weights[SUBGROUPS][ROWS];

// A unit only ever rises, to suit the largest scale that the subgroup has met.
float raised_unit(float unit, float largest) { return max(unit, unit_for(uintBitsToFloat(subgroupMax(floatBitsToUint(largest))))); }

#define EACH_TILE(count) UNROLLED(block, BLOCKS) UNROLLED(slice, count)

void take_keys(uint first) {
  Tile keys[BLOCKS][K_TILES], values[BLOCKS][V_TILES];
  EACH_TILE(K_TILES) keys[block][slice] = load_tile(false, first + 16 * block, slice);
  EACH_TILE(V_TILES) values[block][slice] = load_tile(true, first + 16 * block, slice);
  vec2 largest = vec2(0.0);
#if K_FORMAT != FORMAT_F16
  EACH_TILE(K_TILES) UNROLLED(i, 4) largest.x = max(largest.x, abs(tile_scale(false, keys[block][slice], first + 16 * block, slice, i)));
  units.x = raised_unit(units.x, largest.x * LARGEST_CODE_OF(K_FORMAT));
#endif
  EACH_TILE(K_TILES) UNROLLED(term, KEY_TERMS) {
    multiply_keys(tile_halves(false, keys[block][slice], first + 16 * block, slice, units.x, term), block, slice, term);
  }
  float change = 1.0;
#if V_FORMAT != FORMAT_F16
  EACH_TILE(V_TILES) UNROLLED(i, 4) largest.y = max(largest.y, abs(tile_scale(true, values[block][slice], first + 16 * block, slice, i)));
  const float unit = raised_unit(units.y, largest.y * LARGEST_CODE_OF(V_FORMAT));
  change = units.y / unit;
  units.y = unit;
#endif
  finish_products();
  weigh(change);
  EACH_TILE(V_TILES) add_values(transposed(tile_halves(true, values[block][slice], first + 16 * block, slice, units.y, 0)), block, slice);
}

bool takes_live_masks() {
  take_masks();
  bool is_live = false;
  UNROLLED(block, BLOCKS) UNROLLED(r, LANE_ROWS) is_live = any(bvec2(is_live, masks[block][r] != uvec2(BOTH_MASKED)));
  return subgroupAny(is_live);
}

void main() {
  if (!locate(ROWS)) return;
  begin_rows(0);
  // Under that of the least scale.
  units = mix(vec2(1.0), vec2(exp2(-40.0)), bvec2(K_FORMAT != FORMAT_F16, V_FORMAT != FORMAT_F16));
  uint first = key_begin + gl_SubgroupID * 16 * BLOCKS;
  fetch_masks(first);
  while (first < key_end) {
    for (; takes_live_masks(); first += STEP) {
      fetch_masks(first + STEP);
      take_keys(first);
    }
    first += STEP;
    fetch_masks(first);
  }
  end_rows();
  UNROLLED(r, LANE_ROWS) {
    if (t == 0) subgroup_weights[gl_SubgroupID][8 * r + g] = vec2(peaks[r], own_share(r, 0).total);
    UNROLLED(i, HSV / 16) subgroup_sums[gl_SubgroupID][8 * r + g][own_quad(i)] = own_share(r, i).sums;
  }
  barrier();
  for (uint item = thread_index(); item < ROWS * HSV / 4 && has_row(item / (HSV / 4)); item += WG) {
    const uint row = item / (HSV / 4);
    const uint quad = item % (HSV / 4);
    Share share = NO_SHARE;
    UNROLLED(i, SUBGROUPS) share = joined(share, Share(subgroup_weights[i][row].x, subgroup_weights[i][row].y, subgroup_sums[i][row][quad]));
    store_share(row, quad, share);
  }
}
