#version 450
// Joins the shares of the parts. A workgroup takes QUADS quads of a row, and divides the parts among its threads.
#ifndef WG
#define WG 128  // Threads.
#endif
#ifndef QUADS
#define QUADS 8  // A power of two, at most WG.
#endif

#include <group.glsl>
#include "rows.glsl"

#define SLICES (WG / QUADS)
#define AT_ONCE 4

layout(push_constant) uniform Push {
  uint rows;
  uint heads;
  uint parts;
};

layout(binding = 0) writeonly buffer Result { vec4 result[]; };
layout(binding = 2) readonly buffer Sums { vec4 part_sums[]; };
layout(binding = 3) readonly buffer Weights { vec2 peaks_and_totals[]; };

shared vec4 slice_sums[WG];
shared vec2 slice_weights[WG];

void main() {
  const uint row = group_index() / CEIL_DIV(HSV / 4, QUADS);
  if (row >= rows) return;
  const uint thread = thread_index();
  const uint quad = group_index() % CEIL_DIV(HSV / 4, QUADS) * QUADS + thread % QUADS;
  Share share = NO_SHARE;
  for (uint first = thread / QUADS; first < parts; first += AT_ONCE * SLICES) {
    Share loaded[AT_ONCE];
    UNROLLED(i, AT_ONCE) {
      const uint at = row * parts + min(first + i * SLICES, parts - 1);
      loaded[i] = Share(peaks_and_totals[at].x, peaks_and_totals[at].y, part_sums[at * (HSV / 4) + min(quad, HSV / 4 - 1)]);
    }
    UNROLLED(i, AT_ONCE) share = joined(share, first + i * SLICES < parts ? loaded[i] : NO_SHARE);
  }
  slice_sums[thread] = share.sums;
  slice_weights[thread] = vec2(share.peak, share.total);
  barrier();
  if (thread >= QUADS || quad >= HSV / 4) return;
  UNROLLED(slice, SLICES - 1) {
    const uint other = thread + (slice + 1) * QUADS;
    share = joined(share, Share(slice_weights[other].x, slice_weights[other].y, slice_sums[other]));
  }
  result[row * (HSV / 4) + quad] = normalised(share, row % heads);
}
