#version 450
// For many rows. Each subgroup has rows of its own, and readies a share of each step's tiles for all, a step ahead.
// Keys are a step ahead of values, so that the matrix units work while the last scores become weights.
#include "fragment_rows.glsl"

#define STEP (16 * BLOCKS)
#define STEPS_AT_ONCE 256
#define TILES (K_TILES + V_TILES)
#define PLACES (KEY_TERMS * K_TILES + V_TILES)
#define TURNS CEIL_DIV(BLOCKS * TILES, SUBGROUPS)

// The keys term by term, and then the values.
shared uvec4 staged[2][BLOCKS][PLACES][4][SUBGROUP];
shared uint is_plainly_live[STEPS_AT_ONCE], is_live[STEPS_AT_ONCE];

Tile coming[TURNS];

void put_tile(uint side, uint block, uint place, Tile tile) {
  UNROLLED(i, 4) staged[side][block][place][i][gl_SubgroupInvocationID] = tile.words[i];
}

#define EACH_OWN_TILE(for_keys, for_values)                        \
  UNROLLED(turn, TURNS) {                                          \
    const uint block = (turn * SUBGROUPS + gl_SubgroupID) / TILES; \
    uint slice = (turn * SUBGROUPS + gl_SubgroupID) % TILES;       \
    if (BLOCKS * TILES % SUBGROUPS != 0 && block >= BLOCKS) break; \
    if (slice < K_TILES) {                                         \
      const uint first = firsts.x + 16 * block;                    \
      for_keys;                                                    \
    } else {                                                       \
      const uint first = firsts.y + 16 * block;                    \
      slice -= K_TILES;                                            \
      for_values;                                                  \
    }                                                              \
  }

// Of the keys, and of the values.
void fetch_tiles(uvec2 firsts) {
  EACH_OWN_TILE(coming[turn] = load_tile(false, first, slice), coming[turn] = load_tile(true, first, slice))
}

void publish_tiles(uvec2 firsts, uint side) {
  EACH_OWN_TILE(UNROLLED(term, KEY_TERMS) put_tile(side, block, term * K_TILES + slice, tile_halves(false, coming[turn], first, slice, units.x, term)),
                put_tile(side, block, KEY_TERMS * K_TILES + slice, transposed(tile_halves(true, coming[turn], first, slice, units.y, 0))))
}

Tile staged_tile(uint side, uint block, uint place) {
  Tile tile;
  UNROLLED(i, 4) tile.words[i] = staged[side][block][place][i][gl_SubgroupInvocationID];
  return tile;
}

// Marks the steps from `start` on in which some row has a key. The last token's first key settles most of them.
void find_live_steps(uint start, uint count) {
  const uint last = mask_start(SUBGROUPS * ROWS - 1);
  barrier();
  for (uint step = thread_index(); step < count; step += WG) {
    const uint key = start + step * STEP;
    is_live[step] = is_plainly_live[step] = uint(mask_in(load_mask(last, key), last, key) != MINUS_INFINITY);
  }
  barrier();
  const uint tile_tokens = token_of(SUBGROUPS * ROWS - 1) - token_of(0) + 1;
  for (uint step = gl_SubgroupID; step < count; step += SUBGROUPS) {
    if (is_plainly_live[step] != 0) continue;
    bool has_key = false;
    for (uint token = gl_SubgroupInvocationID; token < tile_tokens; token += SUBGROUP) {
      const uint row = last - token * key_count;
      UNROLLED(i, STEP / 2) has_key = any(bvec2(has_key, load_mask(row, start + step * STEP + 2 * i) != BOTH_MASKED));
    }
    if (subgroupAny(has_key) && gl_SubgroupInvocationID == 0) is_live[step] = 1;
  }
  barrier();
}

uint next_live(uint step, uint count) {
  while (step < count && is_live[step] == 0) ++step;
  return step;
}

void main() {
  if (!locate(SUBGROUPS * ROWS)) return;
  begin_rows(gl_SubgroupID * ROWS);
  units = cache_units();
  for (uint start = key_begin; start < key_end; start += STEPS_AT_ONCE * STEP) {
    const uint count = min(CEIL_DIV(key_end - start, STEP), STEPS_AT_ONCE);
    find_live_steps(start, count);
    // Of the keys and of the values. The first turn has no products to weigh.
    uvec2 steps = uvec2(next_live(0, count));
    fetch_tiles(start + steps * STEP);
    fetch_masks(key_end);
    for (uint side = 0; steps.y < count; side ^= 1) {
      // Before any new load, since waiting for an old one would then wait for that too.
      publish_tiles(start + steps * STEP, side);
      take_masks();
      UNROLLED(block, BLOCKS) UNROLLED(r, LANE_ROWS) masks[block][r] = kept(masks[block][r]);
      steps = uvec2(next_live(steps.x + 1, count), steps.x);
      fetch_tiles(start + steps * STEP);
      fetch_masks(start + steps.y * STEP);
      barrier();
      finish_products();
      UNROLLED(term, KEY_TERMS) UNROLLED(slice, K_TILES) UNROLLED(block, BLOCKS) {
        multiply_keys(staged_tile(side, block, term * K_TILES + slice), block, slice, term);
      }
      weigh(1.0);
      UNROLLED(block, BLOCKS) UNROLLED(slice, V_TILES) add_values(staged_tile(side, block, KEY_TERMS * K_TILES + slice), block, slice);
    }
  }
  end_rows();
  UNROLLED(r, LANE_ROWS) UNROLLED(i, HSV / 16) store_share(gl_SubgroupID * ROWS + 8 * r + g, own_quad(i), own_share(r, i));
}
