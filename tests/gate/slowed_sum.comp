#version 450
// A workgroup per row. Those past the last row sum the first rows again: more work, and the same result.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
layout(push_constant) uniform Push {
  uint row_length;
  uint rows;
};

shared float partial_sums[32];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint row = gl_WorkGroupID.x < rows ? gl_WorkGroupID.x : gl_WorkGroupID.x - rows;
  float sum = 0.0;
  for (uint i = thread; i < row_length; i += 32) sum += source[row * row_length + i];
  partial_sums[thread] = sum;
  barrier();
  if (thread != 0) return;
  for (uint other = 1; other < 32; ++other) sum += partial_sums[other];
  sums[row] = sum;
}
