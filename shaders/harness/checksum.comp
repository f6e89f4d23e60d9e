#version 450
// Adds a position-dependent hash of every word into sums[slot].
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Data { uint data[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
layout(push_constant) uniform Push { uint words; uint slot; };

shared uint group_sum;

void main() {
  if (gl_LocalInvocationID.x == 0) group_sum = 0;
  barrier();
  uint sum = 0;
  for (uint i = gl_GlobalInvocationID.x; i < words; i += gl_NumWorkGroups.x * 128) {
    const uint mixed = (data[i] + i * 0x9E3779B9u) * 0x85EBCA6Bu;
    sum += (mixed ^ (mixed >> 15)) * 0xC2B2AE35u;
  }
  atomicAdd(group_sum, sum);
  barrier();
  if (gl_LocalInvocationID.x == 0) atomicAdd(sums[slot], group_sum);
}
