#version 450
// Eight independent multiplications a round on each of four subgroups, from registers: the matrix units' ceiling.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 4 * SUBGROUP) in;
layout(binding = 0) writeonly buffer Sink { float sink[]; };
layout(push_constant) uniform Push { uint rounds; float factor; };

#define Sums coopmat<float, gl_ScopeSubgroup, MAT_M, MAT_N, gl_MatrixUseAccumulator>
#define Left coopmat<float16_t, gl_ScopeSubgroup, MAT_M, MAT_K, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, MAT_K, MAT_N, gl_MatrixUseB>

void main() {
  const Left a = Left(factor);
  const Right b = Right(factor);
  // Each starts from another value, or the compiler would keep only one.
  Sums sums[8];
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    for (int j = 0; j < sums[i].length(); ++j) sums[i][j] = factor + float(16 * i + j);
  }
  for (uint round = 0; round < rounds; ++round) {
    [[unroll]] for (uint i = 0; i < 8; ++i) sums[i] = coopMatMulAdd(a, b, sums[i]);
  }
  float total = 0.0;
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    for (int j = 0; j < sums[i].length(); ++j) total += sums[i][j];
  }
  if (total < 0.0) sink[0] = total;
}
