// Brings a slab of both operands, DEPTH deep, into shared memory as fp16: fetch_slab loads it into registers, while the
// last one is multiplied, and publish_slab decodes and stores it.
// An earlier pass has converted the activations and, with A_UNPACKED, the weights.
#ifndef A_UNPACKED
#define A_UNPACKED 0  // 1 if the weights are fp16 already.
#endif
#ifndef RAGGED
#define RAGGED 1  // 0 promises that DEPTH divides k.
#endif

// In eights of values. One more than a row needs, which moves each row to other banks.
#define EIGHTS (DEPTH / 8)
#define PITCH (EIGHTS + 1)
#define B_BASE (TILE_ROWS * PITCH)
#define SLAB ((TILE_ROWS + TILE_COLUMNS) * PITCH)

// The shader gives LEAST_SLAB, for what else it passes through here.
shared uvec4 slabs[MAX(SLAB, LEAST_SLAB)];

#if A_UNPACKED
layout(binding = 0) readonly buffer Unpacked { uvec4 unpacked[]; };
#define A_ITEM 8
uvec4 next_a[CEIL_DIV(TILE_ROWS * DEPTH / A_ITEM, WG)];
#else
#define A_ITEM 16
Piece next_a[CEIL_DIV(TILE_ROWS * DEPTH / A_ITEM, WG)];
#endif
#define A_PER_ROW (DEPTH / A_ITEM)
#define A_LOADS CEIL_DIV(TILE_ROWS * A_PER_ROW, WG)

layout(binding = 1) readonly buffer Packed { uvec4 packed[]; };
uvec4 next_b[CEIL_DIV(TILE_COLUMNS * EIGHTS, WG)];
#define B_LOADS CEIL_DIV(TILE_COLUMNS * EIGHTS, WG)

uint a_starts[A_LOADS], b_starts[B_LOADS];
float a_gains[A_LOADS];

void prepare_slabs() {
  UNROLLED(i, A_LOADS) a_starts[i] = row_start((i * WG + thread_index()) / A_PER_ROW);
  UNROLLED(i, A_LOADS) a_gains[i] = gain_of_row(row_unit((i * WG + thread_index()) / A_PER_ROW));
  UNROLLED(i, B_LOADS) b_starts[i] = activations_start((i * WG + thread_index()) / EIGHTS) * k;
}

// Past the end of k both sides repeat their last values, and publish_slab zeroes the weights.
void fetch_slab(uint at) {
  const uint a_item = at / A_ITEM + thread_index() % A_PER_ROW;
  const uint b_at = at + thread_index() % EIGHTS * 8;
  const uint a_safe = RAGGED != 0 ? min(a_item, k / A_ITEM - 1) : a_item;
  const uint b_safe = RAGGED != 0 ? min(b_at, k - 8) : b_at;
  UNROLLED(i, A_LOADS) {
#if A_UNPACKED
    next_a[i] = unpacked[a_starts[i] + a_safe];
#else
    next_a[i] = load_piece(a_starts[i], a_safe);
#endif
  }
  UNROLLED(i, B_LOADS) next_b[i] = packed[(b_starts[i] + b_safe) / 8];
}

void publish_slab(uint at) {
  const uint thread = thread_index();
  const bool live = RAGGED == 0 || at + thread % A_PER_ROW * A_ITEM < k;
  UNROLLED(i, A_LOADS) {
    const uint row = i * (WG / A_PER_ROW) + thread / A_PER_ROW;
    if (TILE_ROWS * A_PER_ROW % WG != 0 && row >= TILE_ROWS) break;
#if A_UNPACKED
    slabs[row * PITCH + thread % A_PER_ROW] = live ? next_a[i] : uvec4(0);
#else
    UNROLLED(side, 2) slabs[row * PITCH + thread % A_PER_ROW * 2 + side] = half_weights_side(next_a[i], side, live ? a_gains[i] : 0.0);
#endif
  }
  UNROLLED(i, B_LOADS) {
    const uint column = i * (WG / EIGHTS) + thread / EIGHTS;
    if (TILE_COLUMNS * EIGHTS % WG != 0 && column >= TILE_COLUMNS) break;
    slabs[B_BASE + column * PITCH + thread % EIGHTS] = next_b[i];
  }
}
