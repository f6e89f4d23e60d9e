// What SOFT_MAX and, with LOSS_BACK, CROSS_ENTROPY_LOSS_BACK share: each turns a row into its softmax. They differ in
// what is added before (a mask, a sink) and in what is done after (subtract the labels, scale).
#ifndef LOSS_BACK
#define LOSS_BACK 0  // 1 for CROSS_ENTROPY_LOSS_BACK.
#endif
#ifndef MASK_BITS
#define MASK_BITS 0  // Of an element of the mask: 16, 32, or 0 for no mask.
#endif
#ifndef SINKS
#define SINKS 0  // 1 if each head has a sink.
#endif

layout(push_constant) uniform Push {
  uint row_length;
  uint rows;
  uint segment_length;
  uint segments;
  uint first;
  uint stride;
#if !LOSS_BACK
  uint extents[2];       // Of dimensions 1 and 2.
  uint mask_extents[2];  // Of dimensions 2 and 3.
  float scale;
  float max_bias;
#endif
};

#include "element.glsl"

layout(binding = 0) readonly buffer Logits { ELEMENT logits[]; };
layout(binding = 1) writeonly buffer Result { ELEMENT result[]; };

#if LOSS_BACK
layout(binding = 2) readonly buffer Labels { ELEMENT labels[]; };
layout(binding = 3) readonly buffer Upstream { float upstream; };
#else
#if MASK_BITS == 16 && VECTOR
layout(binding = 2) readonly buffer Mask { uvec2 mask[]; };
vec4 mask_at(uint index) { return vec4(unpackHalf2x16(mask[index / 4].x), unpackHalf2x16(mask[index / 4].y)); }
#elif MASK_BITS == 16
layout(binding = 2) readonly buffer Mask { uint mask[]; };
float mask_at(uint index) { return unpackHalf2x16(mask[index / 2] >> (index % 2 * 16)).x; }
#else
layout(binding = 2) readonly buffer Mask { ELEMENT mask[]; };
ELEMENT mask_at(uint index) { return mask[VECTOR != 0 ? index / 4 : index]; }
#endif
layout(binding = 3) readonly buffer Sinks { float sinks[]; };

uint head_of(uint index) { return index / extents[0] % extents[1]; }

uint mask_start(uint index) {
  const uint batch = index / (extents[0] * extents[1]);
  return ((batch % mask_extents[1] * mask_extents[0] + head_of(index) % mask_extents[0]) * extents[0] + index % extents[0]) * row_length;
}

#include <alibi.glsl>
float slope_of(uint index) { return alibi_slope(max_bias, head_of(index), extents[1]); }
#endif

// Lets the row's sink, if it has one, compete with a finished peak and sum of exponentials.
void add_sink(uint index, inout float peak, inout float sum) {
#if SINKS
  const float sink = sinks[head_of(index)];
  const float raised = max(peak, sink);
  sum = sum * exp(peak - raised) + exp(sink - raised);
  peak = raised;
#endif
}
