#version 450
// Decodes rows: those that an index names with GATHER, else all in order. A thread writes four adjacent values at a
// time, so that stores are wide and contiguous, and loads for UNROLL of those before it stores any.
#ifndef GATHER
#define GATHER 0  // 1 decodes the rows that an index names.
#endif
#ifndef BATCHED
#define BATCHED 0  // With GATHER: 1 if there are several tables, each with its own indices.
#endif
#ifndef TO_HALF
#define TO_HALF 0  // 1 writes fp16, not fp32.
#endif
#ifndef THREADS
#define THREADS WG  // Threads that share a stretch of one row; a multiple of four.
#endif
#ifndef UNROLL
#define UNROLL 1  // Loads that a thread has in flight.
#endif
#ifndef BITS
#define BITS 0  // 1 decodes with fewer instructions, by way of fp16 denormals, if the format can.
#endif

#include <group.glsl>
#include <blocks.glsl>

#if TO_HALF
layout(binding = 1) writeonly buffer Result { uvec2 result[]; };
#else
layout(binding = 1) writeonly buffer Result { vec4 result[]; };
#endif
#if GATHER
layout(binding = 2) readonly buffer Indices { uint indices[]; };
#endif

layout(push_constant) uniform Push {
  uint row_quads;
  uint rows;
  uint row_blocks;
#if GATHER
  uint table_rows;
  uint batch_indices;
  uint index_stride;
#endif
};

uint first_block(uint row) {
#if GATHER
  if (BATCHED == 0) return indices[row] * row_blocks;
  const uint batch = row / batch_indices;
  return (batch * table_rows + indices[batch * index_stride + row % batch_indices]) * row_blocks;
#else
  return row * row_blocks;
#endif
}

#if BITS && defined(HAS_VALUES_FROM_HALVES)
#define decoded values_from_halves
#else
#define decoded piece_values
#endif

// How packHalf2x16 rounds is the device's choice, so it gets values that need no rounding.
vec4 nearest_half(vec4 x) {
#ifdef VALUES_FIT_HALF
  return x;
#else
  // In integers: lavapipe's roundEven breaks ties upward at 16 lanes.
  const uvec4 bits = floatBitsToUint(x);
  const ivec4 exponent = ivec4((bits >> 23) & 0xFF) - 127;
  const uvec4 dropped = uvec4(clamp(-1 - exponent, 13, 25));
  const uvec4 mantissa = (bits & 0x7FFFFF) | 0x800000;
  const uvec4 kept = (mantissa + (uvec4(1) << (dropped - 1)) - 1 + ((mantissa >> dropped) & 1)) >> dropped;
  return uintBitsToFloat(floatBitsToUint(ldexp(vec4(kept), max(exponent, -14) - 10)) | (bits & 0x80000000u));
#endif
}

void main() {
  const uint per_row = CEIL_DIV(row_quads, THREADS * UNROLL);
  const uint team = group_index() * (WG / THREADS) + thread_index() / THREADS;
  const uint row = team / per_row;
  if (row >= rows) return;
  const uint first_quad = team % per_row * THREADS * UNROLL + thread_index() % THREADS;
  const uint block = first_block(row);

  Piece pieces[UNROLL];
  UNROLLED(n, UNROLL) pieces[n] = load_piece(block, min(first_quad + n * THREADS, row_quads - 1) / 4);
  UNROLLED(n, UNROLL) {
    const uint quad = first_quad + n * THREADS;
    if (quad >= row_quads) break;
    const vec4 values = decoded(pieces[n], first_quad % 4);
#if TO_HALF
    const vec4 rounded = nearest_half(values);
    result[row * row_quads + quad] = uvec2(packHalf2x16(rounded.xy), packHalf2x16(rounded.zw));
#else
    result[row * row_quads + quad] = values;
#endif
  }
}
