#version 450
// The largest scales of a quantised cache, for each head. A workgroup takes one of `parts` parts of the keys.
#ifndef WG
#define WG 128  // Threads.
#endif

#include <group.glsl>
#include <team_reduce.glsl>
#include "operands.glsl"

void main() {
  if (!locate(tokens * repeats)) return;
  vec2 largest = vec2(0.0);
  for (uint key = key_begin + thread_index(); key < key_end; key += WG) {
#if K_FORMAT != FORMAT_F16
    UNROLLED(i, HSK / 32) {
      const uint block = block_at(K_FORMAT, key_row(key), 4 * i);
      largest.x = max(largest.x, abs(scale_in(key_words[block / 4], block)));
    }
#endif
#if V_FORMAT != FORMAT_F16
    UNROLLED(i, HSV / 32) {
      const uint block = block_at(V_FORMAT, value_row(key), 4 * i);
      largest.y = max(largest.y, abs(scale_in(value_words[block / 4], block)));
    }
#endif
  }
  largest = vec2(team_max(largest.x, WG), team_max(largest.y, WG));
  if (thread_index() == 0) result[(sequence * cache_heads + cache_head) * parts + part] = largest.xyxy;
}
