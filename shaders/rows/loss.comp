#version 450
// Cross entropy with one read of the logits and labels. The mean over rows is taken by the workgroup that finishes
// last, or by a second pass.
#ifndef UNROLL
#define UNROLL 2  // Steps whose loads a thread has in flight.
#endif
#ifndef FUSED
#define FUSED 0  // 1 leaves the mean to the last workgroup, which saves a dispatch and needs zeroed scratch.
#endif
#ifndef MEAN_ONLY
#define MEAN_ONLY 0  // 1 for the second pass.
#endif

#include <group.glsl>
#include <team_reduce.glsl>
layout(push_constant) uniform Push {
  uint row_length;
  uint rows;
  uint segment_length;
  uint segments;
  uint first;
  uint stride;
  uint groups;
};
#include "segment.glsl"
#include "loss_terms.glsl"
#include "loss_mean.glsl"

layout(binding = 0) readonly buffer Logits { ELEMENT logits[]; };
layout(binding = 1) readonly buffer Labels { ELEMENT labels[]; };

Terms segment_terms() {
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
      const vec4 gap = peak - x[n];
      const vec4 label = mix(vec4(0.0), p[n], inside(step + n));
      // An infinite gap costs nothing where its label is zero.
      const float cost = dot(label, mix(gap, vec4(0.0), equal(label, vec4(0.0))));
      terms.yzw += vec3(total(mix(vec4(0.0), exp(-gap), inside(step + n))), total(label), cost);
    }
  }
  return team_terms(terms, THREADS);
}

#if FUSED
layout(binding = 4) coherent buffer Finished { uint finished[]; };  // The whole job's count, then each row's.

shared bool is_last[2];

// True in the last of `count` workgroups to arrive. It leaves the counter at zero for the next run.
bool finishes_last(uint counter, uint count) {
  const uint flag = min(counter, 1);
  if (thread_index() == 0) {
    is_last[flag] = atomicAdd(finished[counter], 1) == count - 1;
    if (is_last[flag]) atomicExchange(finished[counter], 0);
  }
  barrier();
  return is_last[flag];
}
#endif

void main() {
#if MEAN_ONLY
  write_mean();
#else
  if (group_index() >= groups) return;
  locate_segment();
#if SPLIT
  const Terms partial = segment_terms();
#else
  const float loss = loss_of(segment_terms());
  const float partial = THREADS == WG ? loss : team_sum(live && lane == 0 ? loss : 0.0, WG);
  if (groups == 1) {
    if (thread_index() == 0) result = partial;
    return;
  }
#endif
  if (thread_index() == 0) publish(group_index(), partial);
#if BY_ROW
  if (!finishes_last(1 + row, segments)) return;
  const float row_loss = joined_loss(row);
  if (thread_index() == 0) publish(loss_slot(row), row_loss);
  if (finishes_last(0, rows)) write_mean();
#elif FUSED
  if (finishes_last(0, groups)) write_mean();
#endif
#endif
}
