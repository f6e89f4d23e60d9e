// Which part of a product a workgroup does: TILE_ROWS weight rows by up to TILE_COLUMNS activation columns that share
// one weight matrix, over one part of k. MUL_MAT and MUL_MAT_ID differ only here.
// Bindings are weights, activations, result and, for experts, the IDs or the routes.
#define ROUTING_BATCH 0   // MUL_MAT: adjacent columns of one batch.
#define ROUTING_PAIR 1    // MUL_MAT_ID: one (token, slot) pair.
#define ROUTING_EXPERT 2  // MUL_MAT_ID: pairs of one expert, as route.comp listed them.
#define PROLOGUE_NONE 0
#define PROLOGUE_NORM 1
#define PROLOGUE_GATE 2

#ifndef PROLOGUE
#define PROLOGUE PROLOGUE_NONE  // The op that is fused in before the product; see prologue.glsl.
#endif
#ifndef ROUTING
#define ROUTING ROUTING_BATCH  // Where a tile's columns come from.
#endif
#ifndef TILE_ROWS
#define TILE_ROWS 64  // Weight rows in a tile.
#endif
#ifndef TILE_COLUMNS
#define TILE_COLUMNS 16  // Activation columns in a tile.
#endif
#ifndef ONE_TILE
#define ONE_TILE 0  // 1 if one tile holds all the columns, which saves the divisions.
#endif
#ifndef SPLIT_K
#define SPLIT_K 0  // 1 cuts k into parts, whose results add_parts.comp adds up.
#endif
#ifndef FIXED_SIZES
#define FIXED_SIZES 0  // 1 takes what a model fixes as specialisation constants, so that most address arithmetic folds away.
#endif

layout(push_constant) uniform Push {
  uint m;
  uint k;
  uint n;  // Columns of a batch, or all pairs.
  uint column_tiles;
  uint a_strides[3];  // In blocks.
  uint b_strides[3];  // In values or, with B_PACKED, in columns.
#if ROUTING == ROUTING_BATCH
  uint batches2;
  uint repeats[2];
#else
  uint used;
  uint b_slots;
  uint ids_stride;
#endif
#if SPLIT_K
  uint part_length;
  uint parts;
  uint result_length;
#endif
#if PROLOGUE == PROLOGUE_NORM
  float eps;
#endif
};

#if FIXED_SIZES
layout(constant_id = 0) const uint fixed_m = 1;
layout(constant_id = 1) const uint fixed_k = 16;
layout(constant_id = 2) const uint ROW_BLOCKS = 1;
#define m fixed_m
#define k fixed_k
#if ROUTING != ROUTING_BATCH
layout(constant_id = 3) const uint fixed_used = 1;
layout(constant_id = 4) const uint fixed_b_slots = 1;
#define used fixed_used
#define b_slots fixed_b_slots
#endif
#else
#define ROW_BLOCKS a_strides[0]
#endif

#if ROUTING == ROUTING_PAIR
layout(binding = 3) readonly buffer Ids { uint ids[]; };
#elif ROUTING == ROUTING_EXPERT
// Three words per tile (expert, first entry, count), then the entries.
layout(binding = 3) readonly buffer Routes { uint routes[]; };
#endif

uint first_row, column_count, k_begin, k_end;
uint matrix, matrix_start, first_column, b_start, result_start;

// False for a workgroup with nothing to do.
bool locate_tile() {
  uint rest = group_index();
  k_begin = 0;
  k_end = k;
  result_start = 0;
  b_start = 0;
#if SPLIT_K
  k_begin = rest % parts * part_length;
  k_end = min(k_begin + part_length, k);
  result_start = rest % parts * result_length;
  rest /= parts;
#endif
  const uint row_tiles = CEIL_DIV(m, TILE_ROWS);
  if (rest >= row_tiles * column_tiles) return false;
#if ONE_TILE
  first_row = rest * TILE_ROWS;
  column_count = n;
  matrix = 0;
  matrix_start = 0;
  first_column = 0;
#elif ROUTING == ROUTING_BATCH
  // Workgroups that run together read the same weights.
  const uint per_batch = CEIL_DIV(n, TILE_COLUMNS);
  first_column = rest % per_batch * TILE_COLUMNS;
  column_count = min(n - first_column, TILE_COLUMNS);
  first_row = rest / per_batch % row_tiles * TILE_ROWS;
  const uint batch = rest / per_batch / row_tiles;
  matrix = batch % batches2 / repeats[0] + batch / batches2 / repeats[1] * (batches2 / repeats[0]);
  matrix_start = batch % batches2 / repeats[0] * a_strides[1] + batch / batches2 / repeats[1] * a_strides[2];
  b_start = batch % batches2 * b_strides[1] + batch / batches2 * b_strides[2];
  result_start += batch * n * m;
#else
  first_row = rest % row_tiles * TILE_ROWS;
  const uint tile = rest / row_tiles;
#if ROUTING == ROUTING_PAIR
  first_column = tile;
  column_count = 1;
  matrix = ids[tile / used * ids_stride + tile % used];
#else
  matrix = routes[3 * tile];
  first_column = 3 * column_tiles + routes[3 * tile + 1];
  column_count = routes[3 * tile + 2];
#endif
  matrix_start = matrix * a_strides[1];
#endif
  return column_count > 0;
}

// Rows and columns past the edge repeat the last one, so that loads need no branch.
uint row_start(uint row) {
#if FIXED_SIZES
  if (m % TILE_ROWS == 0) return matrix_start + first_row * ROW_BLOCKS + row * ROW_BLOCKS;
#endif
  return matrix_start + min(first_row + row, m - 1) * ROW_BLOCKS;
}

uint column_index(uint column) {
  const uint entry = first_column + min(column, column_count - 1);
#if ROUTING == ROUTING_EXPERT
  return routes[entry];
#else
  return entry;
#endif
}

uint activations_start(uint column) {
  const uint index = column_index(column);
#if ROUTING == ROUTING_BATCH
  return b_start + index * b_strides[0];
#else
  return index / used * b_strides[1] + index % used % b_slots * b_strides[0];
#endif
}

bool in_tile(uint row, uint column) { return first_row + row < m && column < column_count; }
uint result_index(uint row, uint column) { return result_start + column_index(column) * m + first_row + row; }
