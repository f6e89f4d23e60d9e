#version 450
// Online softmax. A thread keeps its first KEEP steps in registers, so a row that fits is read once. With STREAMS there
// is more: it is read UNROLL steps at a time, and again in reverse, while its end is still in the cache.
#define PHASE_WHOLE 0     // A team takes a whole row.
#define PHASE_PARTIALS 1  // Writes each segment's peak and sum.
#define PHASE_JOIN 2      // Joins those of a row, and writes the result.
#define PHASE_REREAD 3    // In one pass: each workgroup reads the whole row for itself, and writes only its segment.

#ifndef PHASE
#define PHASE PHASE_WHOLE  // Any other needs SPLIT.
#endif
#ifndef KEEP
#define KEEP 2  // Steps that a thread keeps in registers.
#endif
#ifndef STREAMS
#define STREAMS 1  // 0 promises that a segment fits in those steps.
#endif
#ifndef UNROLL
#define UNROLL 2  // Steps whose loads a thread has in flight.
#endif

#include <group.glsl>
#include <team_reduce.glsl>
#include "normalise_operands.glsl"
#include "segment.glsl"

#if PHASE == PHASE_PARTIALS || PHASE == PHASE_JOIN
layout(binding = 4) buffer Partials { vec2 partials[]; };
#endif

// So many steps' labels are loaded together.
#define BATCH MIN(KEEP, 4)

uint start, mask_first;
float slope, factor;

vec4 logits_at(uint step) {
  // Precise: were its rounding fused into the subtraction of the peak, a huge peak would not cancel itself.
  precise vec4 x = LOAD(logits, start, step);
#if !LOSS_BACK
  x *= scale;
#if MASK_BITS != 0 && VECTOR
  x += slope * mask_at(mask_first + min(columns(step).x, end - 4));
#elif MASK_BITS != 0
  UNROLLED(i, 4) x[i] += slope * mask_at(mask_first + min(columns(step)[i], end - 1));
#endif
#endif
  return mix(vec4(MINUS_INFINITY), x, inside(step));
}

vec4 labels_at(uint step) {
#if LOSS_BACK
  return LOAD(labels, start, step);
#else
  return vec4(0.0);
#endif
}

void write_step(uint step, vec4 probability, vec4 label) {
#if LOSS_BACK
  probability = (probability - label) * factor;
#endif
  STORE(result, start, step, probability);
}

// Adds `count` exponentials, which are relative to `top`.
void absorb(inout float peak, inout float sum, float top, float count) {
  const float raised = max(peak, top);
  sum = sum * exp(peak - raised) + count * exp(top - raised);
  peak = raised;
}

// Adds `batches` times UNROLL steps.
void absorb_steps(inout float peak, inout float sum, uint first_step, uint batches) {
  for (uint batch = 0; batch < batches; ++batch) {
    vec4 x[UNROLL];
    UNROLLED(n, UNROLL) x[n] = logits_at(first_step + batch * UNROLL + n);
    float raised = peak;
    UNROLLED(n, UNROLL) raised = max(raised, largest(x[n]));
    sum *= exp(peak - raised);
    peak = raised;
    UNROLLED(n, UNROLL) sum += total(exp(x[n] - peak));
  }
}

void main() {
  locate_segment();
  start = first + row * stride;
#if LOSS_BACK
  factor = upstream / float(rows);
#else
  mask_first = mask_start(row);
  slope = slope_of(row);
#endif

  vec4 kept[KEEP], kept_labels[BATCH];
  UNROLLED(n, KEEP) kept[n] = logits_at(n);
  if (KEEP == BATCH && STREAMS == 0) UNROLLED(n, BATCH) kept_labels[n] = labels_at(n);
  float peak = LOWEST;
  float sum = 0.0;
#if PHASE == PHASE_JOIN
  for (uint other = lane; other < segments; other += THREADS) {
    const vec2 partial = partials[row * segments + other];
    absorb(peak, sum, partial.x, partial.y);
  }
#elif PHASE == PHASE_REREAD
  begin = 0;
  end = row_length;
  absorb_steps(peak, sum, 0, CEIL_DIV(step_count(), UNROLL));
  locate_segment();
#endif
  float kept_peak = LOWEST;
  UNROLLED(n, KEEP) kept_peak = max(kept_peak, largest(kept[n]));
  UNROLLED(n, KEEP) kept[n] = exp(kept[n] - kept_peak);

  const uint batches = STREAMS != 0 ? CEIL_DIV(max(step_count(), KEEP) - KEEP, UNROLL) : 0;
#if PHASE == PHASE_WHOLE || PHASE == PHASE_PARTIALS
  peak = kept_peak;
  UNROLLED(n, KEEP) sum += total(kept[n]);
  absorb_steps(peak, sum, KEEP, batches);
#endif
  const float own_peak = peak;
  peak = team_max(peak, THREADS);
  sum = team_sum(sum * exp(own_peak - peak), THREADS);

#if PHASE == PHASE_PARTIALS
  if (live && lane == 0) partials[row * segments + segment] = vec2(peak, sum);
#else
  add_sink(row, peak, sum);
  const float inverse = 1.0 / sum;
  for (uint batch = batches; batch > 0; --batch) {
    const uint step = KEEP + (batch - 1) * UNROLL;
    vec4 x[UNROLL], p[UNROLL];
    UNROLLED(n, UNROLL) {
      x[n] = logits_at(step + n);
      p[n] = labels_at(step + n);
    }
    UNROLLED(n, UNROLL) write_step(step + n, exp(x[n] - peak) * inverse, p[n]);
  }
  const float kept_factor = exp(kept_peak - peak) * inverse;
  UNROLLED(batch, KEEP / BATCH) {
    if (KEEP != BATCH || STREAMS != 0) UNROLLED(n, BATCH) kept_labels[n] = labels_at(batch * BATCH + n);
    UNROLLED(n, BATCH) write_step(batch * BATCH + n, kept[batch * BATCH + n] * kept_factor, kept_labels[n]);
  }
#endif
}
