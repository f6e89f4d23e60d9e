#version 450
// A workgroup per row. A large one hides the latency of a long row, and idles on a short one.
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint row_length; };

shared float sums[gl_WorkGroupSize.x];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  float sum = 0.0;
  for (uint i = thread; i < row_length; i += gl_WorkGroupSize.x) sum += source[gl_WorkGroupID.x * row_length + i];
  sums[thread] = sum;
  for (uint reach = gl_WorkGroupSize.x / 2; reach > 0; reach /= 2) {
    barrier();
    if (thread < reach) sums[thread] += sums[thread + reach];
  }
  if (thread == 0) result[gl_WorkGroupID.x] = sums[0];
}
