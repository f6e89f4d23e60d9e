// What the products on the matrices of fragments.glsl share. No operand of theirs passes through shared memory.
#ifndef SUBGROUP
#define SUBGROUP 32  // The only size that the layout holds for.
#endif
#ifndef FRAGS_M
#define FRAGS_M 2  // A subgroup's accumulators along m; more of them reuse each load.
#endif
#ifndef FRAGS_N
#define FRAGS_N 1  // The same along n.
#endif
#ifndef GRID_M
#define GRID_M 1  // Subgroups along m.
#endif
#ifndef GRID_K
#define GRID_K 4  // Subgroups along k: few rows need them to fill the device.
#endif
#ifndef WG
#define WG (GRID_M * GRID_K * SUBGROUP)  // It has to match the grid, and so has the tile.
#endif
#ifndef TILE_ROWS
#define TILE_ROWS (GRID_M * FRAGS_M * 16)  // Weight rows in a tile.
#endif
#ifndef TILE_COLUMNS
#define TILE_COLUMNS (FRAGS_N * 8)  // Activation columns in a tile.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
