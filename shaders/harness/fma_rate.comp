#version 450
// Sixteen independent multiply-add chains per thread, 64 multiply-adds a round: the fp32 ceiling.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 128) in;
layout(binding = 0) writeonly buffer Sink { vec4 sink[]; };
layout(push_constant) uniform Push { uint rounds; float factor; };

void main() {
  vec4 x[4];
  [[unroll]] for (uint i = 0; i < 4; ++i) x[i] = vec4(0, 1, 2, 3) + float(gl_GlobalInvocationID.x + 4 * i);
  for (uint round = 0; round < rounds; ++round) {
    [[unroll]] for (uint i = 0; i < 16; ++i) x[i % 4] = fma(x[i % 4], vec4(factor), vec4(1.0));
  }
  const vec4 sum = x[0] + x[1] + x[2] + x[3];
  if (dot(sum, vec4(1.0)) < 0.0) sink[0] = sum;
}
