#version 450
// For many rows, on KHR cooperative matrices of MAT_M x MAT_N x MAT_K. Each subgroup takes MAT_M rows, and the workgroup
// stages KEYS keys at a time. Scores pass through shared memory, where rows and columns have known places.
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires; a multiple of MAT_M.
#endif
#ifndef MAT_M
#define MAT_M 16  // Rows of a matrix. The device has to list the shape.
#endif
#ifndef MAT_N
#define MAT_N 16  // Its columns, which divide HSV.
#endif
#ifndef MAT_K
#define MAT_K 16  // Its depth, which divides HSK.
#endif
#ifndef WG
#define WG 128  // Threads, in whole subgroups.
#endif
#ifndef KEYS
#define KEYS 32  // Whole matrices either way, and a multiple of eight for each lane of a row.
#endif
#ifndef SLICES
#define SLICES 1  // Subgroups that share rows, for want of registers. Each has a part of the values, and queries stay in shared memory.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#include <group.glsl>
#include "operands.glsl"
#include "halves.glsl"

#define SUBGROUPS (WG / SUBGROUP)
#define LANES (SUBGROUP / MAT_M)  // Of a row.
#define CHUNKS (KEYS / 8 / LANES)  // Of a lane's scores.
#define TILE_ROWS (SUBGROUPS / SLICES * MAT_M)
#define COLUMNS (HSV / SLICES / MAT_N)  // Of matrices of sums.
#define HEADROOM 4.0
// lavapipe takes a subgroup's barrier for the workgroup's, so there no subgroup may skip one.
#define IN_STEP (DEVICE_IS_CPU != 0)

// In units of 16 bytes, and odd, so that rows fall in different banks.
#define K_PITCH (HSK / 8 + 1)
#define V_PITCH (HSV / 8 + 1)
#define OWN_PITCH (KEYS / 4 + 1)

#define Sums coopmat<float, gl_ScopeSubgroup, MAT_M, MAT_N, gl_MatrixUseAccumulator>
#define Left coopmat<float16_t, gl_ScopeSubgroup, MAT_M, MAT_K, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, MAT_K, MAT_N, gl_MatrixUseB>

shared uvec4 staged_keys[KEY_TERMS * KEYS * K_PITCH];
shared uvec4 staged_values[KEYS * V_PITCH];
// Each subgroup's own matrix of MAT_M rows, for whatever passes between its lanes and its cooperative matrices.
shared uvec4 desks[SUBGROUPS * MAT_M * OWN_PITCH];
shared uint has_live_keys[2][SUBGROUPS];

uint lane, row, first_column, desk, desk_row;
Sums sums[COLUMNS];
float peak = LOWEST, total = 0.0;

float row_max(float value) {
  [[unroll]] for (uint partner = 1; partner < LANES; partner *= 2) value = max(value, subgroupShuffleXor(value, partner));
  return value;
}

#if SLICES == 1
#define STEPS UNROLLED_ON_GPU
Left query[TERMS][HSK / MAT_K];

void put_query(const uint term, const uint step, uint chunk, uvec4 halves) { desks[desk_row + chunk] = halves; }
void keep_query(const uint term, const uint step) {
  subgroupBarrier();
  coopMatLoad(query[term][step], desks, desk, OWN_PITCH, gl_CooperativeMatrixLayoutRowMajor);
  subgroupBarrier();
}
Left query_at(const uint term, const uint step) { return query[term][step]; }
#else
#define STEPS(i, count) [[dont_unroll]] for (uint i = 0; i < (count); ++i)
shared uvec4 staged_queries[TERMS * TILE_ROWS * K_PITCH];

void put_query(const uint term, const uint step, uint chunk, uvec4 halves) {
  if (first_column == 0) staged_queries[(term * TILE_ROWS + row) * K_PITCH + step * (MAT_K / 8) + chunk] = halves;
}
void keep_query(const uint term, const uint step) {}
Left query_at(const uint term, const uint step) {
  Left query;
  coopMatLoad(query, staged_queries, (term * TILE_ROWS + gl_SubgroupID / SLICES * MAT_M) * K_PITCH + step * (MAT_K / 8), K_PITCH,
              gl_CooperativeMatrixLayoutRowMajor);
  return query;
}
#endif

// Gives the row's unit.
float load_query() {
  const uint start = query_start(row);
  float largest = 0.0;
  for (uint quad = lane; quad < HSK / 4; quad += LANES) largest = max(largest, largest_of(abs(queries[start + quad])));
  const float unit = unit_for(row_max(largest));
  UNROLLED_ON_GPU(term, TERMS) STEPS(step, HSK / MAT_K) {
    for (uint chunk = lane; chunk < MAT_K / 8; chunk += LANES) {
      const uint at = start + step * (MAT_K / 4) + 2 * chunk;
      put_query(term, step, chunk, as_halves(Chunk(queries[at], queries[at + 1]), 1.0 / unit, term));
    }
    keep_query(term, step);
  }
  return unit;
}

Chunk load_masks(uint start, uint first) {
  float values[8];
  if (MASK != 0 && key_count % 8 == 0 && first < key_end) {
    const uint at = (start + first) / 8 * 4;
    return decoded(FORMAT_F16, uvec4(mask[at], mask[at + 1], mask[at + 2], mask[at + 3]), 0, 0);
  }
  UNROLLED(i, 8) values[i] = mask_in(load_mask(start, first + i), start, first + i);
  return Chunk(vec4(values[0], values[1], values[2], values[3]), vec4(values[4], values[5], values[6], values[7]));
}

void stage(uint start, vec2 units) {
  uvec4 raw_keys[CEIL_DIV(KEYS * HSK / 8, WG)], raw_values[CEIL_DIV(KEYS * HSV / 8, WG)];
#define EACH_CHUNK(size, statement)                               \
  UNROLLED_ON_GPU(i, CEIL_DIV(KEYS * (size) / 8, WG)) {           \
    const uint key = (i * WG + thread_index()) / ((size) / 8);    \
    const uint chunk = (i * WG + thread_index()) % ((size) / 8);  \
    if (KEYS * (size) / 8 % WG == 0 || key < KEYS) statement;     \
  }
  EACH_CHUNK(HSK, raw_keys[i] = load_key(key_row(start + key), chunk))
  EACH_CHUNK(HSV, raw_values[i] = load_value(value_row(start + key), chunk))
  UNROLLED(term, KEY_TERMS) {
    EACH_CHUNK(HSK, staged_keys[(term * KEYS + key) * K_PITCH + chunk] = K_FORMAT == FORMAT_F16 ? raw_keys[i] :
                        as_halves(decoded(K_FORMAT, raw_keys[i], key_row(start + key), chunk), 1.0 / units.x, term))
  }
  EACH_CHUNK(HSV, staged_values[key * V_PITCH + chunk] = V_FORMAT == FORMAT_F16 ? raw_values[i] :
                      as_halves(decoded(V_FORMAT, raw_values[i], value_row(start + key), chunk), 1.0 / units.y, 0))
}

void multiply_keys() {
  STEPS(column, KEYS / MAT_N) {
    Sums products = Sums(0.0);
    UNROLLED_ON_GPU(key_term, KEY_TERMS) STEPS(step, HSK / MAT_K) {
      Right keys;
      coopMatLoad(keys, staged_keys, (key_term * KEYS + column * MAT_N) * K_PITCH + step * (MAT_K / 8), K_PITCH,
                  gl_CooperativeMatrixLayoutColumnMajor);
      products = coopMatMulAdd(query_at(0, step), keys, products);
      if (TERMS == 2 && key_term == 0) products = coopMatMulAdd(query_at(TERMS - 1, step), keys, products);
    }
    coopMatStore(products, desks, desk + column * (MAT_N / 4), OWN_PITCH, gl_CooperativeMatrixLayoutRowMajor);
  }
  subgroupBarrier();
}

void raise_peak(float raised) {
  const float factor = exp2(peak - raised);
  peak = raised;
  total *= factor;
  for (uint quad = lane; quad < MAT_N / 4; quad += LANES) desks[desk_row + quad] = floatBitsToUint(vec4(factor));
  subgroupBarrier();
  Sums factors;
  coopMatLoad(factors, desks, desk, OWN_PITCH, gl_CooperativeMatrixLayoutRowMajor);
  subgroupBarrier();
  UNROLLED_ON_GPU(column, COLUMNS) sums[column] = sums[column] * factors;
}

vec4 scores_at(uint quad, float factor, vec4 masked, float slope) {
  precise const vec4 products = uintBitsToFloat(desks[desk_row + quad]) * factor;
  vec4 scores;
  UNROLLED(i, 4) scores[i] = score_of(products[i], masked[i], slope);
  return scores;
}

// Replaces the products on the desk by their weights.
void weigh(Chunk masked[CHUNKS], float factor, float slope) {
  Chunk scores[CHUNKS];
  float highest = LOWEST;
  UNROLLED(i, CHUNKS) {
    const uint chunk = lane * CHUNKS + i;
    scores[i] = Chunk(scores_at(2 * chunk, factor, masked[i].low, slope), scores_at(2 * chunk + 1, factor, masked[i].high, slope));
    highest = max(highest, largest_of(max(scores[i].low, scores[i].high)));
  }
  subgroupBarrier();
  const bool rises = subgroupAny(highest - peak > HEADROOM);
  if (rises || IN_STEP) raise_peak(rises ? max(peak, row_max(highest)) : peak);
  UNROLLED(i, CHUNKS) {
    const Chunk weights = Chunk(exp2(scores[i].low - peak), exp2(scores[i].high - peak));
    total += dot(weights.low + weights.high, vec4(1.0));
    desks[desk_row + lane * CHUNKS + i] = as_halves(weights, exp2(LIFT), 0);
  }
  subgroupBarrier();
}

void add_values() {
  UNROLLED_ON_GPU(step, KEYS / MAT_K) {
    Left weights;
    coopMatLoad(weights, desks, desk + step * (MAT_K / 8), OWN_PITCH, gl_CooperativeMatrixLayoutRowMajor);
    UNROLLED_ON_GPU(column, COLUMNS) {
      Right values;
      coopMatLoad(values, staged_values, step * MAT_K * V_PITCH + (first_column + column) * (MAT_N / 8), V_PITCH,
                  gl_CooperativeMatrixLayoutRowMajor);
      sums[column] = coopMatMulAdd(weights, values, sums[column]);
    }
  }
}

void main() {
  if (!locate(TILE_ROWS)) return;
  lane = thread_index() % LANES;
  row = gl_SubgroupID / SLICES * MAT_M + gl_SubgroupInvocationID / LANES;
  first_column = gl_SubgroupID % SLICES * COLUMNS;
  desk = gl_SubgroupID * MAT_M * OWN_PITCH;
  desk_row = thread_index() / LANES * OWN_PITCH;
  const vec2 units = cache_units();
  const float factor = load_query() * (units.x * product_scale());
  const uint masks = mask_start(row);
  const float slope = slope_of(row);
  UNROLLED_ON_GPU(column, COLUMNS) sums[column] = Sums(0.0);

  for (uint start = key_begin, turn = 0; start < key_end; start += KEYS, turn ^= 1) {
    Chunk masked[CHUNKS];
    float highest = MINUS_INFINITY;
    UNROLLED(i, CHUNKS) {
      masked[i] = load_masks(masks, start + 8 * (lane * CHUNKS + i));
      highest = max(highest, largest_of(max(masked[i].low, masked[i].high)));
    }
    const bool is_live = subgroupAny(highest != MINUS_INFINITY);
    if (gl_SubgroupInvocationID == 0) has_live_keys[turn][gl_SubgroupID] = uint(is_live);
    barrier();
    uint is_needed = 0;
    UNROLLED(i, SUBGROUPS) is_needed |= has_live_keys[turn][i];
    if (is_needed == 0) continue;
    stage(start, units);
    barrier();
    if (!is_live && !IN_STEP) continue;
    multiply_keys();
    weigh(masked, factor, slope);
    add_values();
  }

  [[unroll]] for (uint partner = 1; partner < LANES; partner *= 2) total += subgroupShuffleXor(total, partner);
  UNROLLED_ON_GPU(column, COLUMNS) {
    subgroupBarrier();
    coopMatStore(sums[column], desks, desk, OWN_PITCH, gl_CooperativeMatrixLayoutRowMajor);
    subgroupBarrier();
    for (uint quad = lane; quad < MAT_N / 4; quad += LANES) {
      store_share(row, (first_column + column) * (MAT_N / 4) + quad,
                  Share(peak, total, uintBitsToFloat(desks[desk_row + quad]) * (units.y * exp2(-LIFT))));
    }
  }
}
