#version 450
// ROPE. An item is a pair of values.
#ifndef WG
#define WG 256  // Threads.
#endif
#ifndef ADJACENT
#define ADJACENT 1  // 0 if a pair's values lie half of the turned ones apart.
#endif
#ifndef FACTORS
#define FACTORS 0  // 1 if each pair's frequency is divided by a factor.
#endif
#ifndef YARN
#define YARN 0  // 1 spares the fast pairs some of frequency_scale.
#endif

#include <group.glsl>

#define TURN 6.28318531

layout(push_constant) uniform Push {
  uint count;
  uint row_pairs;
  uint turned_pairs;
  uint heads;
  uint tokens;
  float base;
  float frequency_scale;
  float gain;
  float spared;
  float trained_context;
  float fast_turns;
  float slow_turns;
};

layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) readonly buffer Positions { int positions[]; };
layout(binding = 2) readonly buffer Factors { float factors[]; };
layout(binding = 3) writeonly buffer Result { float result[]; };

// The pair that turns so many times within the trained context.
float pair_that_turns(float times) { return float(turned_pairs) * log2(max(trained_context, 1e-9) / (TURN * times)) / log2(base); }

float scale_of(float pair) {
  if (YARN == 0) return frequency_scale;
  const float low = max(0.0, floor(pair_that_turns(fast_turns)));
  const float high = min(float(2 * turned_pairs - 1), ceil(pair_that_turns(slow_turns)));
  return mix(frequency_scale, 1.0, spared * (1.0 - clamp((pair - low) / max(0.001, high - low), 0.0, 1.0)));
}

void compute(uint index) {
  const uint row = index / row_pairs;
  const uint pair = index % row_pairs;
  const bool is_apart = ADJACENT == 0 && pair < turned_pairs;
  const uint first = 2 * row * row_pairs + (is_apart ? pair : 2 * pair);
  const uint second = first + (is_apart ? turned_pairs : 1);
  vec2 values = vec2(source[first], source[second]);
  if (pair < turned_pairs) {
    float frequency = pow(base, -float(pair) / float(turned_pairs)) * scale_of(float(pair));
    if (FACTORS != 0) frequency /= factors[pair];
    // Vulkan bounds the errors of sin and cos only within half a turn.
    const float turns = float(positions[row / heads % tokens]) * frequency / TURN;
    const float angle = (turns - round(turns)) * TURN;
    values = (values * cos(angle) + vec2(-values.y, values.x) * sin(angle)) * gain * (YARN != 0 ? 1.0 - 0.1 * log(frequency_scale) : 1.0);
  }
  result[first] = values.x;
  result[second] = values.y;
}

#include "each.glsl"
