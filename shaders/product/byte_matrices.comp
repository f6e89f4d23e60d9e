#version 450
// The matrix product on int8 KHR cooperative matrices of MAT_M x MAT_N x MAT_K. A workgroup is GRID_M x GRID_N
// subgroups. Which lane holds which element is unknown, so scales are loaded as matrices too, with a stride of zero.
#ifndef SUBGROUP
#define SUBGROUP 32  // The subgroup size that the pass requires.
#endif
#ifndef MAT_M
#define MAT_M 16  // Rows of a matrix. The device has to list the shape, and one of fp32 sums with these rows and columns.
#endif
#ifndef MAT_N
#define MAT_N 16  // Its columns.
#endif
#ifndef MAT_K
#define MAT_K 16  // Its depth, which divides a group.
#endif
#ifndef GRID_M
#define GRID_M 2  // Subgroups along m.
#endif
#ifndef GRID_N
#define GRID_N 2  // Subgroups along n.
#endif
#ifndef FRAGS_M
#define FRAGS_M 2  // Accumulators along m.
#endif
#ifndef FRAGS_N
#define FRAGS_N 2  // Accumulators along n.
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

#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#define LEAST_SLAB (WG / SUBGROUP * MAT_M * MAT_N / 4)
#define PER_PIECE (1 + (MAT_K & 8) / 8)
#include <group.glsl>
#include <blocks.glsl>
#include "tile.glsl"
#include "byte_slabs.glsl"
#include "epilogue.glsl"

#define Floats coopmat<float, gl_ScopeSubgroup, MAT_M, MAT_N, gl_MatrixUseAccumulator>
#define Dots coopmat<int, gl_ScopeSubgroup, MAT_M, MAT_N, gl_MatrixUseAccumulator>
#define STEPS (16 * GROUP / MAT_K)

#define load_codes(matrix, line, group, step, order) \
  coopMatLoad(matrix, slabs, (line * PITCH + group * GROUP) * PER_PIECE + step * (MAT_K * PER_PIECE / 16), PITCH * PER_PIECE, order)

// A pair of matrices: scales and offsets. Intel's compiler crashes on matrices in a struct.
#ifdef HAS_MINIMUM
#define load_offsets(factors, at, order) coopMatLoad(factors[1], slab_offsets, at, 0, order)
#else
#define load_offsets(factors, at, order) factors[1] = Floats(0.0)
#endif
#define load_factors(factors, at, order) coopMatLoad(factors[0], slab_scales, at, 0, order), load_offsets(factors, at, order)

// Through shared memory, where rows and columns have known places.
void write_fragment(Floats totals, uint first_tile_row, uint first_tile_column) {
  const uint words = 4 / PER_PIECE;
  const uint base = gl_SubgroupID * (MAT_M * MAT_N / words);
  subgroupBarrier();
  coopMatStore(totals, slabs, base, MAT_M / words, gl_CooperativeMatrixLayoutColumnMajor);
  subgroupBarrier();
  for (uint item = gl_SubgroupInvocationID; item < MAT_M * MAT_N; item += SUBGROUP) {
    const uvec2 place = uvec2(first_tile_row + item % MAT_M, first_tile_column + item / MAT_M);
    if (in_tile(place.x, place.y)) store_result(result_index(place.x, place.y), uintBitsToFloat(slabs[base + item / words][item % words]));
  }
}

void main() {
  if (!locate_tile()) return;
  prepare_slabs();
  fetch_slab(k_begin);
  const uint own_row = gl_SubgroupID % GRID_M * FRAGS_M * MAT_M;
  const uint own_column = gl_SubgroupID / GRID_M * FRAGS_N * MAT_N;
  Floats totals[FRAGS_M][FRAGS_N];
  UNROLLED(i, FRAGS_M) UNROLLED(j, FRAGS_N) totals[i][j] = Floats(0.0);

  for (uint at = k_begin; at < k_end; at += DEPTH) {
    barrier();
    publish_slab(at);
    if (at + DEPTH < k_end) fetch_slab(at + DEPTH);
    barrier();
    [[dont_unroll]] for (uint group = 0; group < GROUPS; ++group) {
      coopmat<int8_t, gl_ScopeSubgroup, MAT_M, MAT_K, gl_MatrixUseA> w[FRAGS_M][STEPS];
      Floats rows[FRAGS_M][2];
      UNROLLED(i, FRAGS_M) {
        const uint line = own_row + i * MAT_M;
        UNROLLED(step, STEPS) load_codes(w[i][step], line, group, step, gl_CooperativeMatrixLayoutRowMajor);
        load_factors(rows[i], group * LINES + line, gl_CooperativeMatrixLayoutColumnMajor);
      }
      UNROLLED_ON_GPU(j, FRAGS_N) {
        const uint line = TILE_ROWS + own_column + j * MAT_N;
        coopmat<int8_t, gl_ScopeSubgroup, MAT_K, MAT_N, gl_MatrixUseB> x[STEPS];
        UNROLLED(step, STEPS) load_codes(x[step], line, group, step, gl_CooperativeMatrixLayoutColumnMajor);
        Floats columns[2];
        load_factors(columns, group * LINES + line, gl_CooperativeMatrixLayoutRowMajor);
        UNROLLED_ON_GPU(i, FRAGS_M) {
          Dots dots = Dots(0);
          UNROLLED(step, STEPS) dots = coopMatMulAdd(w[i][step], x[step], dots);
          const Floats products = Floats(dots);
          [[unroll]] for (int e = 0; e < products.length(); ++e) {
            totals[i][j][e] = add_group(totals[i][j][e], products[e], vec2(rows[i][0][e], rows[i][1][e]),
                                        vec2(columns[0][e], columns[1][e]));
          }
        }
      }
    }
  }
  barrier();
  UNROLLED_ON_GPU(j, FRAGS_N) UNROLLED_ON_GPU(i, FRAGS_M) write_fragment(totals[i][j], own_row + i * MAT_M, own_column + j * MAT_N);
}
