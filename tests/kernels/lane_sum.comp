#version 450
// A workgroup per row. With LANES, it trusts that the workgroup is one subgroup.
#if LANES > 0
#extension GL_KHR_shader_subgroup_arithmetic : require
#define THREADS LANES
#else
#define THREADS 32
shared float partial_sums[THREADS];
#endif

layout(local_size_x = THREADS) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
layout(push_constant) uniform Push { uint row_length; };

void main() {
  const uint thread = gl_LocalInvocationID.x;
  float sum = 0.0;
  for (uint i = thread; i < row_length; i += THREADS) sum += source[gl_WorkGroupID.x * row_length + i];
#if LANES > 0
  sum = subgroupAdd(sum);
#else
  partial_sums[thread] = sum;
  barrier();
  for (uint other = 1; other < THREADS; ++other) sum += partial_sums[other];
#endif
  if (thread == 0) sums[gl_WorkGroupID.x] = sum;
}
