#version 450
// The product of operands that are already fp16, on NV2 cooperative matrices of workgroup scope: the driver arranges the
// threads and the shared memory. It computes the transposed tile, whose rows are contiguous in the result.
#ifndef DEPTH
#define DEPTH 64  // Values of k per multiplication.
#endif
#ifndef UNROLL
#define UNROLL 1  // Multiplications per turn of the loop. DEPTH * UNROLL has to divide k, or each part of it.
#endif
#ifndef RAGGED
#define RAGGED 0  // 1 if the last tile has too few columns. It reads on into whatever follows, and stores none of that.
#endif
#ifndef ROW_UNITS
#define ROW_UNITS 1  // 0 if the weights are the caller's own, whose unit is one.
#endif

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
#include <group.glsl>
#include "units.glsl"
#include "tile.glsl"

layout(binding = 0) readonly buffer Unpacked { float16_t unpacked[]; };
layout(binding = 1) readonly buffer Packed { float16_t packed[]; };
layout(binding = 3) readonly buffer ColumnUnits { float column_units[]; };
#if ROW_UNITS
layout(binding = 4) readonly buffer RowUnits { float row_units[]; };
#endif

#define FloatSums coopmat<float, gl_ScopeWorkgroup, TILE_COLUMNS, TILE_ROWS, gl_MatrixUseAccumulator>
#if ACC16
#define Sums coopmat<float16_t, gl_ScopeWorkgroup, TILE_COLUMNS, TILE_ROWS, gl_MatrixUseAccumulator>
#else
#define Sums FloatSums
#endif

#include "epilogue.glsl"

void main() {
  if (!locate_tile()) return;
  // Masked, so that the compiler knows that the rows are aligned.
  const uint pitch = k & ~7u;
  tensorLayoutNV<2> weights = setTensorLayoutDimensionNV(createTensorLayoutNV(2), m, pitch);
  tensorLayoutNV<2> columns = setTensorLayoutDimensionNV(createTensorLayoutNV(2), RAGGED != 0 ? first_column + TILE_COLUMNS : n, pitch);
  const tensorViewNV<2, false, 1, 0> transposed = createTensorViewNV(2, false, 1, 0);

  Sums sums = Sums(0.0);
#if ACC16
  FloatSums totals = FloatSums(0.0);
#endif
#if SPLIT_K
  for (uint step = k_begin / (DEPTH * UNROLL); step < k_end / (DEPTH * UNROLL); ++step) {
#else
  for (uint step = 0; step < k / (DEPTH * UNROLL); ++step) {
#endif
    UNROLLED(i, UNROLL) {
      const uint at = (step * UNROLL + i) * DEPTH;
      coopmat<float16_t, gl_ScopeWorkgroup, TILE_COLUMNS, DEPTH, gl_MatrixUseA> x;
      coopmat<float16_t, gl_ScopeWorkgroup, DEPTH, TILE_ROWS, gl_MatrixUseB> w;
      coopMatLoadTensorNV(x, packed, b_start * k & ~7u, sliceTensorLayoutNV(columns, first_column, TILE_COLUMNS, at, DEPTH));
      coopMatLoadTensorNV(w, unpacked, matrix_start * 8, sliceTensorLayoutNV(weights, first_row, TILE_ROWS, at, DEPTH), transposed);
      sums = coopMatMulAdd(x, w, sums);
#if ACC16
      if ((at + DEPTH) % HALF_SUM_LENGTH != 0) continue;
      totals += FloatSums(sums);
      sums = Sums(0.0);
#endif
    }
  }
#if ACC16
  totals += FloatSums(sums);
#else
#define totals sums
#endif
  // A stride of zero repeats the units across the tile.
  FloatSums of_columns, of_rows = FloatSums(1.0);
  coopMatLoad(of_columns, column_units, b_start + first_column, 0, gl_CooperativeMatrixLayoutColumnMajor);
#if ROW_UNITS
  coopMatLoad(of_rows, row_units, matrix * m + first_row, 0, gl_CooperativeMatrixLayoutRowMajor);
#endif
  const uint clamping = RAGGED != 0 ? gl_CooperativeMatrixClampModeConstantNV : gl_CooperativeMatrixClampModeUndefinedNV;
  tensorLayoutNV<2, clamping> results = setTensorLayoutDimensionNV(createTensorLayoutNV(2, clamping), n, m & ~7u);
  store_result_tile((totals * of_columns) * of_rows, sliceTensorLayoutNV(results, first_column, TILE_COLUMNS, first_row, TILE_ROWS));
}
