#version 450
// A workgroup per row. WG and UNROLL both put more loads in flight, and leave threads idle on a short row.
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint n; float eps; };

shared float squares[gl_WorkGroupSize.x];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint threads = gl_WorkGroupSize.x;
  const uint row = gl_WorkGroupID.x * n;
  float sum = 0.0;
  for (uint first = thread; first < n; first += UNROLL * threads) {
    for (uint step = 0; step < UNROLL; ++step) {
      const uint i = first + step * threads;
      const float value = i < n ? source[row + i] : 0.0;
      sum += value * value;
    }
  }
  squares[thread] = sum;
  for (uint reach = threads / 2; reach > 0; reach /= 2) {
    barrier();
    if (thread < reach) squares[thread] += squares[thread + reach];
  }
  barrier();
  const float scale = inversesqrt(squares[0] / n + eps);
  for (uint i = thread; i < n; i += threads) result[row + i] = source[row + i] * scale * weights[i];
}
