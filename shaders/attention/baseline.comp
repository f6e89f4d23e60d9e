#version 450
// A workgroup takes a row. In turn, each thread scores a key, and then sums a chunk of those keys' values.
#ifndef WG
#define WG 128  // Threads, at least one for each eight values of a head.
#endif

#include <group.glsl>
#include "operands.glsl"

shared float scores[WG];

void main() {
  if (!locate(1)) return;
  const uint thread = thread_index();
  const uint query = query_start(0);
  const uint masks = mask_start(0);
  const float slope = slope_of(0);
  Share low = NO_SHARE, high = NO_SHARE;
  for (uint start = key_begin; start < key_end; start += WG) {
    const uint key = start + thread;
    const uint row = key_row(key);
    float product = 0.0;
    for (uint chunk = 0; chunk < HSK / 8; ++chunk) {
      const Chunk k = decoded(K_FORMAT, load_key(row, chunk), row, chunk);
      product += dot(k.low, queries[query + 2 * chunk]) + dot(k.high, queries[query + 2 * chunk + 1]);
    }
    barrier();
    scores[thread] = score_of(product * product_scale(), mask_in(load_mask(masks, key), masks, key), slope);
    barrier();
    for (uint i = 0; i < min(WG, key_end - start) && thread < HSV / 8; ++i) {
      const Chunk v = decoded(V_FORMAT, load_value(value_row(start + i), thread), value_row(start + i), thread);
      low = joined(low, Share(scores[i], 1.0, v.low));
      high = joined(high, Share(scores[i], 1.0, v.high));
    }
  }
  if (thread >= HSV / 8) return;
  store_share(0, 2 * thread, low);
  store_share(0, 2 * thread + 1, high);
}
