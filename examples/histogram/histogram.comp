#version 450
// Counts bytes, four to a word. With PRIVATE_BINS a workgroup counts in shared memory first.
layout(local_size_x = WG) in;
layout(binding = 0) readonly buffer Bytes { uint words[]; };
layout(binding = 1) buffer Counts { uint counts[256]; };
layout(binding = 2) uniform Sizes { uint n; };

shared uint bins[256];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  for (uint bin = thread; bin < 256; bin += WG) bins[bin] = 0;
  barrier();
  for (uint step = 0; step < WORDS; ++step) {
    const uint word = (gl_WorkGroupID.x * WORDS + step) * WG + thread;
    for (uint byte = 0; byte < 4 && 4 * word + byte < n; ++byte) {
      const uint bin = words[word] >> 8 * byte & 0xFF;
      if (PRIVATE_BINS == 1) {
        atomicAdd(bins[bin], 1);
      } else {
        atomicAdd(counts[bin], 1);
      }
    }
  }
  barrier();
  for (uint bin = thread; bin < 256; bin += WG) {
    if (bins[bin] > 0) atomicAdd(counts[bin], bins[bin]);
  }
}
