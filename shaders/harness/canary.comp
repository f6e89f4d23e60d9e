#version 450
// A chain of dependent multiply-adds that touches no memory, so its time follows the shader clock alone.
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Sink { float sink[]; };
layout(push_constant) uniform Push { uint rounds; float factor; };

void main() {
  float x = float(gl_GlobalInvocationID.x);
  for (uint i = 0; i < rounds; ++i) {
    x = fma(fma(fma(fma(x, factor, 1.0), factor, 1.0), factor, 1.0), factor, 1.0);
  }
  if (x < 0.0) sink[0] = x;
}
