// A workgroup takes a tile of the rows that share a head of the cache, and one part of the keys.
#ifndef HSK
#define HSK 128  // Values in a head of a query or a key; a multiple of eight.
#endif
#ifndef MASK
#define MASK 1  // 0 if there is none.
#endif
#ifndef SOFT_CAP
#define SOFT_CAP 0  // 1 if scores are capped.
#endif
#ifndef IN_PARTS
#define IN_PARTS 0  // 1 leaves each part's share to join.comp.
#endif

#include <alibi.glsl>
#include "rows.glsl"
#include "cache.glsl"

layout(push_constant) uniform Push {
  uint key_count;
  uint tokens;
  uint repeats;  // The heads of queries that share one of the cache.
  uint cache_heads;
  uint sequences;
  uint q_strides[3];  // In floats.
  uint k_strides[3];  // In bytes.
  uint v_strides[3];
  float scale;  // Over the cap, if there is one.
  float max_bias;
  float cap;
  uint part_length;
  uint parts;
};

layout(binding = 0) writeonly buffer Result { vec4 result[]; };
layout(binding = 2) readonly buffer Queries { vec4 queries[]; };
layout(binding = 5) readonly buffer Mask { uint mask[]; };
#if IN_PARTS
layout(binding = 6) writeonly buffer PartWeights { vec2 peaks_and_totals[]; };
#endif

uint cache_head, sequence, first_row, part, key_begin, key_end;

// Heads vary fastest, since an engine stores a token's heads side by side.
bool locate(const uint tile_rows) {
  const uint tiles = CEIL_DIV(tokens * repeats, tile_rows);
  uint index = group_index();
  cache_head = index % cache_heads;
  index /= cache_heads;
  first_row = index % tiles * tile_rows;
  index /= tiles;
  part = index % parts;
  sequence = index / parts;
  key_begin = part * part_length;
  key_end = min(key_begin + part_length, key_count);
  return sequence < sequences;
}

// Rows count from the tile's first. Those past the last repeat it, and are not stored.
bool has_row(uint row) { return first_row + row < tokens * repeats; }
uint token_of(uint row) { return min(first_row + row, tokens * repeats - 1) / repeats; }
uint head_of(uint row) { return cache_head * repeats + min(first_row + row, tokens * repeats - 1) % repeats; }

uint query_start(uint row) { return (token_of(row) * q_strides[0] + head_of(row) * q_strides[1] + sequence * q_strides[2]) / 4; }
uint mask_start(uint row) { return (sequence * tokens + token_of(row)) * key_count; }

// Likewise for keys. The masks tell the compiler what the alignment of a head's size implies.
#define ROW_ALIGNMENT(format, size) ((format) == FORMAT_F16 ? 16u : (size) % 64 == 0 ? 4u : 2u)
uint key_row(uint key) {
  return min(key, key_end - 1) * k_strides[0] + cache_head * k_strides[1] + sequence * k_strides[2] & -ROW_ALIGNMENT(K_FORMAT, HSK);
}
uint value_row(uint key) {
  return min(key, key_end - 1) * v_strides[0] + cache_head * v_strides[1] + sequence * v_strides[2] & -ROW_ALIGNMENT(V_FORMAT, HSV);
}

float slope_of(uint row) { return LOG2_E * alibi_slope(max_bias, head_of(row), cache_heads * repeats); }

uint load_mask(uint start, uint key) { return MASK != 0 ? mask[(start + min(key, key_end - 1)) / 2] : 0; }
float mask_in(uint word, uint start, uint key) {
  return key < key_end ? unpackHalf2x16(word >> ((start + key) % 2 * 16)).x : MINUS_INFINITY;
}

// What a product of a query and a key is multiplied by before score_of.
float product_scale() { return scale * (SOFT_CAP != 0 ? 2.0 * LOG2_E : LOG2_E); }

// Precise, since a fused multiply-add would leave a huge score minus itself far from zero.
float score_of(float product, float masked, float slope) {
#if SOFT_CAP
  // Drivers' own tanh may overflow, or have only eleven bits.
  const float fall = exp2(-abs(product));
  product = sign(product) * (1.0 - fall) / (1.0 + fall) * (cap * LOG2_E);
#endif
  precise const float score = product + masked * slope;
  return masked == MINUS_INFINITY ? MINUS_INFINITY : score;
}

// Of four values of a row, from all of this workgroup's keys.
void store_share(uint row, uint quad, Share share) {
  if (!has_row(row)) return;
  const uint index = (sequence * tokens + token_of(row)) * cache_heads * repeats + head_of(row);
#if IN_PARTS
  result[(index * parts + part) * (HSV / 4) + quad] = share.sums;
  if (quad == 0) peaks_and_totals[index * parts + part] = vec2(share.peak, share.total);
#else
  result[index * (HSV / 4) + quad] = normalised(share, head_of(row));
#endif
}
