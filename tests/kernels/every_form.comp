#version 450
#extension GL_EXT_buffer_reference : require
// dst = factor * src0 + src1 + 1, by way of an image, and dst1 counts the elements.
layout(local_size_x = 8, local_size_y = 2) in;
layout(buffer_reference) buffer Floats { float at[]; };
struct Scaling { vec3 unused; float factor; };

#if STAGE == 0
layout(set = 2, binding = 5) uniform texture2D picture;
layout(set = 0, binding = 1) uniform sampler point;
layout(set = 1, binding = 0, r32f) uniform writeonly image2D scaled;
layout(set = 1, binding = 3) uniform Settings { int offsets[2]; Scaling scaling; };

void main() {
  const ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (at.x >= imageSize(scaled).x) return;
  imageStore(scaled, at, scaling.factor * texelFetch(sampler2D(picture, point), at, 0) + offsets[1]);
}
#else
layout(binding = 0, r32f) uniform readonly image2D scaled;
layout(binding = 1) buffer Count { uint count; };
layout(binding = 2) uniform Addend { Floats addend; };
layout(push_constant) uniform Push { uint width; Floats result; };

void main() {
  const uvec2 at = gl_GlobalInvocationID.xy;
  if (at.x >= width) return;
  result.at[at.y * width + at.x] = imageLoad(scaled, ivec2(at)).x + addend.at[at.y * width + at.x];
  atomicAdd(count, 1);
}
#endif
