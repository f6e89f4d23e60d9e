#version 450
// Reads a buffer, 16 KiB per workgroup, and with COPY writes it to another: the bandwidth ceilings and the cache flush.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer From { uvec4 from[]; };
layout(binding = 1) writeonly buffer To { uvec4 to[]; };
layout(push_constant) uniform Push { uint vectors; };

void main() {
  const uint first = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 1024 + gl_LocalInvocationID.x;
  if (first >= vectors) return;
  uvec4 loaded[8];
  for (uint i = 0; i < 8; ++i) loaded[i] = from[min(first + i * 128, vectors - 1)];
#ifdef COPY
  for (uint i = 0; i < 8; ++i) to[min(first + i * 128, vectors - 1)] = loaded[i];
#else
  uvec4 sum = uvec4(0);
  for (uint i = 0; i < 8; ++i) sum += loaded[i];
  // Never true of the harness's data, which the compiler cannot know.
  if (sum == uvec4(1, 2, 3, 4)) to[0] = sum;
#endif
}
