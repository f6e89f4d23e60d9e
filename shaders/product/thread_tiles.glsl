// A tile in which each thread keeps ROWS x COLS sums.
#ifndef TILE_ROWS
#define TILE_ROWS 64  // Weight rows of a workgroup.
#endif
#ifndef TILE_COLUMNS
#define TILE_COLUMNS 64  // Activation columns of a workgroup.
#endif
#ifndef ROWS
#define ROWS 4  // Rows of a thread. More read less shared memory per product, and cost registers.
#endif
#ifndef COLS
#define COLS 4  // Columns of a thread.
#endif
#ifndef WG
#define WG (THREAD_ROWS * THREAD_COLUMNS)  // It has to cover the tile.
#endif

#define THREAD_ROWS (TILE_ROWS / ROWS)
#define THREAD_COLUMNS (TILE_COLUMNS / COLS)
#include <group.glsl>

uint own_row(uint row) { return row * THREAD_ROWS + thread_index() % THREAD_ROWS; }
uint own_column(uint column) { return column * THREAD_COLUMNS + thread_index() / THREAD_ROWS; }
