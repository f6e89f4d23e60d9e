#version 450
// For many rows. Each subgroup has rows of its own, and readies a share of each step's tiles for all, a step ahead.
#include "fragment_rows.glsl"

#define STEP (16 * BLOCKS)
#define TILES (K_TILES + V_TILES)
#define PLACES (KEY_TERMS * K_TILES + V_TILES)
#define TURNS CEIL_DIV(BLOCKS * TILES, SUBGROUPS)

// The keys term by term, and then the values.
shared uvec4 staged[2][BLOCKS][PLACES][4][SUBGROUP];

Tile coming[TURNS];

#define EACH_OWN_TILE(for_keys, for_values)                       \
  UNROLLED(turn, TURNS) {                                         \
    const uint block = (turn * SUBGROUPS + gl_SubgroupID) / TILES; \
    uint slice = (turn * SUBGROUPS + gl_SubgroupID) % TILES;      \
    const uint key = first + 16 * block;                          \
    if (BLOCKS * TILES % SUBGROUPS != 0 && block >= BLOCKS) break; \
    if (slice < K_TILES) {                                        \
      for_keys;                                                   \
    } else {                                                      \
      slice -= K_TILES;                                           \
      for_values;                                                 \
    }                                                             \
  }

void fetch_tiles(uint first) {
  EACH_OWN_TILE(coming[turn] = load_tile(false, key, slice), coming[turn] = load_tile(true, key, slice))
}

void put_tile(uint side, uint block, uint place, Tile tile) {
  UNROLLED(i, 4) staged[side][block][place][i][gl_SubgroupInvocationID] = tile.words[i];
}

void publish_tiles(uint first, uint side) {
  EACH_OWN_TILE(UNROLLED(term, KEY_TERMS) put_tile(side, block, term * K_TILES + slice, tile_halves(false, coming[turn], key, slice, units.x, term)),
                put_tile(side, block, KEY_TERMS * K_TILES + slice, transposed(tile_halves(true, coming[turn], key, slice, units.y, 0))))
}

Tile staged_tile(uint side, uint block, uint place) {
  Tile tile;
  UNROLLED(i, 4) tile.words[i] = staged[side][block][place][i][gl_SubgroupInvocationID];
  return tile;
}

void main() {
  if (!locate(SUBGROUPS * ROWS)) return;
  begin_rows(gl_SubgroupID * ROWS);
  fetch_tiles(key_begin);
  fetch_masks(key_begin);
  units = cache_units();
  for (uint first = key_begin, side = 0; first < key_end; first += STEP, side ^= 1) {
    publish_tiles(first, side);
    const bool is_live = begin_step();
    if (first + STEP < key_end) {
      fetch_tiles(first + STEP);
      fetch_masks(first + STEP);
    }
    barrier();
    if (!is_live) continue;
    UNROLLED(term, KEY_TERMS) UNROLLED(slice, K_TILES) UNROLLED(block, BLOCKS) {
      multiply_keys(staged_tile(side, block, term * K_TILES + slice), block, slice, term);
    }
    weigh();
    UNROLLED(block, BLOCKS) UNROLLED(slice, V_TILES) add_values(staged_tile(side, block, KEY_TERMS * K_TILES + slice), block, slice);
  }
  end_rows();
  UNROLLED(r, LANE_ROWS) UNROLLED(i, HSV / 16) store_share(gl_SubgroupID * ROWS + 8 * r + g, own_quad(i), own_share(r, i));
}
