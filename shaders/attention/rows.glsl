// A row is one query: a head of a token. Scores are kept in units of ln 2, so that exp2 gives their weights.
#ifndef HSV
#define HSV 128  // Values in a head of the result; a multiple of eight.
#endif
#ifndef SINKS
#define SINKS 0  // 1 if each head has a sink.
#endif

#include "../rows/element.glsl"
#define LOG2_E 1.44269504

// What some keys give a row: their weights are exp2(score - peak), and add up to `total`.
struct Share { float peak; float total; vec4 sums; };
const Share NO_SHARE = Share(LOWEST, 0.0, vec4(0.0));

Share joined(Share a, Share b) {
  const float peak = max(a.peak, b.peak);
  const vec2 factors = exp2(vec2(a.peak, b.peak) - peak);
  return Share(peak, a.total * factors.x + b.total * factors.y, a.sums * factors.x + b.sums * factors.y);
}

layout(binding = 1) readonly buffer Sinks { float sinks[]; };

// Zero for a row whose keys are all masked.
vec4 normalised(Share share, uint head) {
#if SINKS
  precise const float sink = sinks[head] * LOG2_E;
  share = joined(share, Share(sink, 1.0, vec4(0.0)));
#endif
  return share.total == 0.0 ? vec4(0.0) : share.sums / share.total;
}
