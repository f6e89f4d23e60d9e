#version 450
// The product on KHR cooperative matrices of MAT_M x MAT_N x MAT_K. A workgroup is GRID_M x GRID_N subgroups, and each
// keeps FRAGS_M x FRAGS_N accumulators.
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef MAT_M
#define MAT_M 16  // Rows of a matrix. The device has to list the shape.
#endif
#ifndef MAT_N
#define MAT_N 16  // Its columns.
#endif
#ifndef MAT_K
#define MAT_K 16  // Its depth.
#endif
#ifndef GRID_M
#define GRID_M 2  // Subgroups along m.
#endif
#ifndef GRID_N
#define GRID_N 2  // Subgroups along n.
#endif
#ifndef FRAGS_M
#define FRAGS_M 2  // Accumulators along m. More of them read less shared memory per multiplication, and cost registers.
#endif
#ifndef FRAGS_N
#define FRAGS_N 2  // Accumulators along n.
#endif
#ifndef DEPTH
#define DEPTH 64  // Values of k per barrier; deep slabs read the weights in longer runs.
#endif
#ifndef WHOLE_QUADS
#define WHOLE_QUADS 0  // 1 if m is a multiple of four, which allows wide stores.
#endif
#ifndef WG
#define WG (GRID_M * GRID_N * SUBGROUP)  // It has to match the grid, and so has the tile.
#endif
#ifndef TILE_ROWS
#define TILE_ROWS (GRID_M * FRAGS_M * MAT_M)  // Weight rows in a tile.
#endif
#ifndef TILE_COLUMNS
#define TILE_COLUMNS (GRID_N * FRAGS_N * MAT_N)  // Activation columns in a tile.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#define B_PACKED 1
#define LEAST_SLAB (WG / SUBGROUP * MAT_M * MAT_N / 4)
#define RESULT_WIDTH (1 + 3 * WHOLE_QUADS)
#include <group.glsl>
#include <blocks.glsl>
#include "units.glsl"
#include "half_weights.glsl"
#include "tile.glsl"
#include "tile_units.glsl"
#include "half_slabs.glsl"
#include "epilogue.glsl"

#define FloatSums coopmat<float, gl_ScopeSubgroup, MAT_M, MAT_N, gl_MatrixUseAccumulator>
#if ACC16
#define Sums coopmat<float16_t, gl_ScopeSubgroup, MAT_M, MAT_N, gl_MatrixUseAccumulator>
#else
#define Sums FloatSums
#endif

// Through shared memory, where rows and columns have known places: the edges and the experts' columns need that.
void write_fragment(FloatSums sums, uint first_tile_row, uint first_tile_column) {
  const uint base = gl_SubgroupID * (MAT_M * MAT_N / 4);
  subgroupBarrier();
  coopMatStore(sums, slabs, base, MAT_M / 4, gl_CooperativeMatrixLayoutColumnMajor);
  subgroupBarrier();
  UNROLLED(i, CEIL_DIV(MAT_M * MAT_N / 4, SUBGROUP)) {
    const uint item = i * SUBGROUP + gl_SubgroupInvocationID;
    const uint row = first_tile_row + item % (MAT_M / 4) * 4;
    const uint column = first_tile_column + item / (MAT_M / 4);
    if (item >= MAT_M * MAT_N / 4 || !in_tile(row, column)) continue;
    const vec4 units = vec4(row_unit(row), row_unit(row + 1), row_unit(row + 2), row_unit(row + 3));
    // In this order, since the product of the two units may underflow.
    const vec4 values = (uintBitsToFloat(slabs[base + item]) * column_unit(column)) * units;
    const uint at = result_index(row, column);
#if WHOLE_QUADS
    store_result(at / 4, values);
#else
    for (uint j = 0; j < 4 && in_tile(row + j, column); ++j) store_result(at + j, values[j]);
#endif
  }
}

void main() {
  if (!locate_tile()) return;
  prepare_slabs();
  fetch_slab(k_begin);
  const uint own_row = gl_SubgroupID % GRID_M * FRAGS_M * MAT_M;
  const uint own_column = gl_SubgroupID / GRID_M * FRAGS_N * MAT_N;
  Sums sums[FRAGS_M][FRAGS_N];
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) sums[i][j] = Sums(0.0);
#if ACC16
  FloatSums totals[FRAGS_M][FRAGS_N];
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) totals[i][j] = FloatSums(0.0);
#else
#define totals sums
#endif

  for (uint at = k_begin; at < k_end; at += DEPTH) {
    barrier();
    publish_slab(at);
    if (at + DEPTH < k_end) fetch_slab(at + DEPTH);
    barrier();
    UNROLLED_ON_GPU(step, DEPTH / MAT_K) {
      coopmat<float16_t, gl_ScopeSubgroup, MAT_M, MAT_K, gl_MatrixUseA> a[FRAGS_M];
      UNROLLED(i, FRAGS_M) {
        coopMatLoad(a[i], slabs, (own_row + i * MAT_M) * PITCH + step * (MAT_K / 8), PITCH, gl_CooperativeMatrixLayoutRowMajor);
      }
      UNROLLED_ON_GPU(j, FRAGS_N) {
        coopmat<float16_t, gl_ScopeSubgroup, MAT_K, MAT_N, gl_MatrixUseB> b;
        coopMatLoad(b, slabs, B_BASE + (own_column + j * MAT_N) * PITCH + step * (MAT_K / 8), PITCH,
                    gl_CooperativeMatrixLayoutColumnMajor);
        UNROLLED_ON_GPU(i, FRAGS_M) sums[i][j] = coopMatMulAdd(a[i], b, sums[i][j]);
      }
    }
#if ACC16
    if ((at + DEPTH) % HALF_SUM_LENGTH != 0 && at + DEPTH < k_end) continue;
    UNROLLED_ON_GPU(i, FRAGS_M) UNROLLED_ON_GPU(j, FRAGS_N) {
      totals[i][j] += FloatSums(sums[i][j]);
      sums[i][j] = Sums(0.0);
    }
#endif
  }
  barrier();
  UNROLLED_ON_GPU(j, FRAGS_N) UNROLLED_ON_GPU(i, FRAGS_M) {
    write_fragment(totals[i][j], own_row + i * MAT_M, own_column + j * MAT_N);
  }
}
