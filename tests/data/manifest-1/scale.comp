#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint zero = 5;
layout(binding = 0) buffer Values { float values[]; };
layout(push_constant) uniform Push { uint n; float factor; int minus_one; };

void main() {
  for (uint i = 0; i < STEPS; ++i) {
    const uint index = gl_GlobalInvocationID.x * STEPS + i + zero;
    if (index < n) values[index] *= factor * float(TWO * ONE + minus_one);
  }
}
