#version 450
// Rounds the activations to signed bytes, a thread to each group: the pieces that share a scale in the weights.
#ifndef GROUP
#define GROUP 1  // Pieces in a group.
#endif

#include <group.glsl>
#define ACTIVATIONS_BINDING 0
#include "activations.glsl"
#include "units.glsl"

layout(binding = 1) writeonly buffer Bytes { uvec4 bytes[]; };
// The scale, and the sum of the bytes.
layout(binding = 2) writeonly buffer Scales { vec2 scales[]; };
layout(push_constant) uniform Push { uint k; uint rows; uint extents[2]; uint strides[3]; };

#define QUADS (4 * GROUP)

void main() {
  const uint group = group_index() * WG + thread_index();
  const uint row = group / (k / (4 * QUADS));
  if (row >= rows) return;
  const uint plane = row / extents[0];
  const uint start = row % extents[0] * strides[0] + plane % extents[1] * strides[1] + plane / extents[1] * strides[2];

  vec4 quads[QUADS];
  vec4 sizes = vec4(1e-30);
  float size = 0.0;
  UNROLLED(i, QUADS) {
    quads[i] = activation_quad(start + (group * (4 * QUADS) - row * k) + 4 * i);
    sizes = max(sizes, abs(quads[i]));
    size += size_of(quads[i]);
  }
  const float largest = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
  ivec4 sums = ivec4(0);
  UNROLLED(piece, GROUP) {
    uvec4 words;
    UNROLLED(i, 4) {
      const ivec4 numbers = ivec4(round(quads[4 * piece + i] * (127.0 / largest)));
      const uvec4 placed = (uvec4(numbers) & 0xFF) << uvec4(0, 8, 16, 24);
      words[i] = placed.x | placed.y | placed.z | placed.w;
      sums += numbers;
    }
    bytes[group * GROUP + piece] = words;
  }
  // Bytes hold neither infinity nor NaN, so the scale does.
  const float scale = floatBitsToUint(size) < 0x7F800000u ? largest / 127.0 : uintBitsToFloat(0x7FC00000u);
  scales[group] = vec2(scale, (sums.x + sums.y) + (sums.z + sums.w));
}
