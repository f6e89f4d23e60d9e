// A team of THREADS threads works on one segment of one row; without SPLIT, the segment is the whole row. A thread takes
// four elements a step: adjacent ones with VECTOR, and otherwise four that are THREADS apart, which needs no alignment.
// The including file declares the push constants row_length, rows, segment_length and segments.
#ifndef THREADS
#define THREADS WG  // Threads in a team. Long rows want many, and short rows several teams in a workgroup.
#endif
#ifndef SPLIT
#define SPLIT 0  // 1 cuts each row into segments, so that few long rows still fill the device.
#endif

#include "element.glsl"

uint lane, row, segment, begin, end;
bool live;  // Teams past the last segment repeat it without writing: they still have barriers to reach.

void locate_segment() {
  const uint per_row = SPLIT != 0 ? segments : 1;
  const uint wanted = group_index() * (WG / THREADS) + thread_index() / THREADS;
  const uint piece = min(wanted, rows * per_row - 1);
  live = wanted == piece;
  lane = thread_index() % THREADS;
  row = piece / per_row;
  segment = piece % per_row;
  begin = SPLIT != 0 ? segment * segment_length : 0;
  end = SPLIT != 0 ? min(begin + segment_length, row_length) : row_length;
}

uint step_count() { return CEIL_DIV(end - begin, 4 * THREADS); }

uvec4 columns(uint step) {
  return begin + step * 4 * THREADS + (VECTOR != 0 ? 4 * lane + uvec4(0, 1, 2, 3) : lane + THREADS * uvec4(0, 1, 2, 3));
}

bvec4 inside(uint step) { return VECTOR != 0 ? bvec4(columns(step).x < end) : lessThan(columns(step), uvec4(end)); }

// Columns past the end read the last ones, so that no load waits on a branch. Mask them with inside().
#if VECTOR
#define LOAD(array, start, step) array[((start) + min(columns(step).x, end - 4)) / 4]
#define STORE(array, start, step, value) \
  if (live && inside(step).x) array[((start) + columns(step).x) / 4] = value
#else
#define LOAD_ONE(array, start, step, i) array[(start) + min(columns(step)[i], end - 1)]
#define LOAD(array, start, step) \
  vec4(LOAD_ONE(array, start, step, 0), LOAD_ONE(array, start, step, 1), LOAD_ONE(array, start, step, 2), \
       LOAD_ONE(array, start, step, 3))
#define STORE(array, start, step, value) \
  UNROLLED(i, 4) if (live && inside(step)[i]) array[(start) + columns(step)[i]] = (value)[i]
#endif

float total(vec4 x) { return (x.x + x.y) + (x.z + x.w); }
float largest(vec4 x) { return max(max(x.x, x.y), max(x.z, x.w)); }
