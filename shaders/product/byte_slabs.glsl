// Brings a slab of both operands, DEPTH deep, into shared memory as signed bytes: fetch_slab loads it into registers,
// while the last one is multiplied, and publish_slab decodes and stores it. to_bytes.comp has rounded the activations.
#ifndef DEPTH
#define DEPTH 64  // Values of k per barrier; a multiple of 32.
#endif
#ifndef GROUP
#define GROUP 1  // Pieces under one scale of the activations: at most PIECES_PER_SCALE.
#endif

#define GROUPS (DEPTH / 16 / GROUP)
// In pieces. One more than a row needs, which moves each row to other banks.
#define PITCH (DEPTH / 16 + 1)
#define LINES (TILE_ROWS + TILE_COLUMNS)
#define A_LOADS CEIL_DIV(TILE_ROWS * GROUPS, WG)
#define B_LOADS CEIL_DIV(TILE_COLUMNS * GROUPS, WG)

layout(binding = 1) readonly buffer Bytes { uvec4 bytes[]; };
layout(binding = ROUTING == ROUTING_BATCH ? 3 : 4) readonly buffer Scales { vec2 byte_scales[]; };

// The rows, and then the columns. The shader gives LEAST_SLAB, in pieces, for what else it passes through here, and
// PER_PIECE, the elements of a piece.
#if PER_PIECE == 1
shared uvec4 slabs[MAX(LINES * PITCH, LEAST_SLAB)];
void store_piece(uint place, uvec4 words) { slabs[place] = words; }
#else
shared uvec2 slabs[2 * MAX(LINES * PITCH, LEAST_SLAB)];
void store_piece(uint place, uvec4 words) { slabs[2 * place] = words.xy, slabs[2 * place + 1] = words.zw; }
#endif
// By group and line. An offset is a row's minimum, or the sum of a column's bytes.
shared float slab_scales[GROUPS * LINES], slab_offsets[GROUPS * LINES];

Piece next_a[A_LOADS][GROUP];
uvec4 next_b[B_LOADS][GROUP];
vec2 next_scales[B_LOADS];
uint a_starts[A_LOADS], b_starts[B_LOADS];

void prepare_slabs() {
  UNROLLED(i, A_LOADS) a_starts[i] = row_start((i * WG + thread_index()) / GROUPS);
  UNROLLED(i, B_LOADS) b_starts[i] = activations_start((i * WG + thread_index()) / GROUPS) * (k / 16 / GROUP);
}

uint wanted_group(uint at) { return at / 16 / GROUP + thread_index() % GROUPS; }

// Past the end of k both sides repeat their last group, and publish_slab zeroes its scale.
void fetch_slab(uint at) {
  const uint group = min(wanted_group(at), k / 16 / GROUP - 1);
  UNROLLED(i, A_LOADS) UNROLLED(j, GROUP) next_a[i][j] = load_piece(a_starts[i], group * GROUP + j);
  UNROLLED(i, B_LOADS) {
    UNROLLED(j, GROUP) next_b[i][j] = bytes[(b_starts[i] + group) * GROUP + j];
    next_scales[i] = byte_scales[b_starts[i] + group];
  }
}

// The top bits keep each borrow within its byte.
uvec4 signed_codes(Piece piece) {
  uvec4 words;
  UNROLLED(quad, 4) words[quad] = piece_byte_codes(piece, quad);
  return CODE_BIAS == 0 ? words : ((words | 0x80808080u) - CODE_BIAS * 0x01010101u) ^ 0x80808080u;
}

void publish_slab(uint at) {
  const uint group = thread_index() % GROUPS;
  const bool live = wanted_group(at) < k / 16 / GROUP;
  UNROLLED(i, A_LOADS) {
    const uint line = (i * WG + thread_index()) / GROUPS;
    if (TILE_ROWS * GROUPS % WG != 0 && line >= TILE_ROWS) break;
    UNROLLED(j, GROUP) store_piece(line * PITCH + group * GROUP + j, signed_codes(next_a[i][j]));
    slab_scales[group * LINES + line] = piece_scale(next_a[i][0]);
#ifdef HAS_MINIMUM
    slab_offsets[group * LINES + line] = piece_minimum(next_a[i][0]);
#endif
  }
  UNROLLED(i, B_LOADS) {
    const uint line = TILE_ROWS + (i * WG + thread_index()) / GROUPS;
    if (TILE_COLUMNS * GROUPS % WG != 0 && line >= LINES) break;
    UNROLLED(j, GROUP) store_piece(line * PITCH + group * GROUP + j, next_b[i][j]);
    slab_scales[group * LINES + line] = live ? next_scales[i].x : 0.0;
    slab_offsets[group * LINES + line] = next_scales[i].y;
  }
}

// The scale and the offset of a row, and of a column.
float add_group(float total, float dot, vec2 row, vec2 column) {
#if defined(HAS_MINIMUM) && defined(HAS_SUB_SCALES)
  return fma(fma(dot, row.x, row.y * column.y), column.x, total);
#elif defined(HAS_MINIMUM)
  // Both are rounded alike, so that weights of zero give zero.
  precise const float product = dot * row.x + row.y * column.y;
  return fma(product, column.x, total);
#else
  return fma(dot * row.x, column.x, total);
#endif
}
