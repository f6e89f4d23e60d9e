#version 450
// Cross entropy with one read of the logits and labels. Writes each row's loss or, with SPLIT, each
// segment's terms. The parameters are those of sum.comp.
#include <group.glsl>
#include <team_reduce.glsl>
layout(push_constant) uniform Push { uint row_length; uint rows; uint segment_length; uint segments; uint first; uint stride; };
#include "segment.glsl"
#include "loss_terms.glsl"

layout(binding = 0) readonly buffer Logits { ELEMENT logits[]; };
layout(binding = 1) readonly buffer Labels { ELEMENT labels[]; };
#if SPLIT
layout(binding = 2) writeonly buffer Partials { Terms partials[]; };
#else
layout(binding = 2) writeonly buffer Losses { float losses[]; };
#endif

void main() {
  locate_segment();
  const uint start = first + row * stride;
  Terms terms = NO_TERMS;
  for (uint step = 0; step < step_count(); step += UNROLL) {
    vec4 x[UNROLL], p[UNROLL];
    UNROLLED(n, UNROLL) {
      x[n] = LOAD(logits, start, step + n);
      p[n] = LOAD(labels, start, step + n);
    }
    // What lies past the end repeats a logit of the segment, so it cannot raise the peak too far.
    float peak = terms.x;
    UNROLLED(n, UNROLL) peak = max(peak, largest(x[n]));
    terms = raised_to(terms, peak);
    UNROLLED(n, UNROLL) {
      const vec4 gap = GAP(peak, x[n]);
      const vec4 label = mix(vec4(0.0), p[n], inside(step + n));
      terms.yzw += vec3(total(mix(vec4(0.0), exp(-gap), inside(step + n))), total(label), dot(label, gap));
    }
  }
  terms = team_terms(terms, THREADS);
  if (!live || lane != 0) return;
#if SPLIT
  partials[row * segments + segment] = terms;
#else
  losses[row] = loss_of(terms);
#endif
}
