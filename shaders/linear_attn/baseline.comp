#version 450
// A workgroup per head and sequence, a thread per state column. Each token's k, q and g pass through shared memory.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 64  // The head size, and so the threads in a workgroup.
#endif

#define WG BLOCK_SIZE
#define S BLOCK_SIZE
#define VALUE_TYPE float
#include <group.glsl>
#include "operands.glsl"

layout(binding = 0) readonly buffer ScalarKeys { float scalar_keys[]; };
layout(binding = 2) readonly buffer ScalarQueries { float scalar_queries[]; };
layout(binding = 3) readonly buffer ScalarGates { float scalar_gates[]; };

shared float key[S], query[S], gate[S], bonus[S];

void main() {
  const uint pair = group_index();
  if (pair >= pairs) return;
  const uint j = thread_index();
  float column[S];
  const uint top = pair * S * S + j;
  UNROLLED(i, S) column[i] = states[top + i * S];
#if BONUS
  bonus[j] = bonuses[(pair % heads * S + j) / 4][j % 4];
#endif

  uint at = first_vector(pair) * S + j;
  for (uint token = 0; token < tokens; ++token, at += heads * S) {
    barrier();
    key[j] = scalar_keys[at];
    query[j] = scalar_queries[at];
    gate[j] = scalar_gates[at];
    barrier();
    const float v = values[at];
    vec4 y = vec4(0.0);
    UNROLLED(i, S) {
      const float updated = gate[i] * column[i] + key[i] * v;
#if BONUS
      y[i % 4] += query[i] * (column[i] + bonus[i] * key[i] * v);
#else
      y[i % 4] += query[i] * updated;
#endif
      column[i] = updated;
    }
    result[at] = scale * (y.x + y.y + y.z + y.w);
  }
  const uint final_top = states_begin() + top;
  UNROLLED(i, S) result[final_top + i * S] = column[i];
}
