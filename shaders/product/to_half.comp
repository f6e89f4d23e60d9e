#version 450
// Converts an operand to dense fp16 for the matrix units: the weights with WEIGHTS, else the activations.
#if WEIGHTS
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#include <group.glsl>
#if WEIGHTS
#define BLOCKS_BINDING 0
#include <blocks.glsl>
#include "half_weights.glsl"
#else
#define ACTIVATIONS_BINDING 0
#include "activations.glsl"
#endif
#include "fragment_order.glsl"

layout(binding = 1) writeonly buffer Halves { uvec4 halves[]; };
layout(push_constant) uniform Push { uint row_eights; uint rows; uint extents[2]; uint strides[3]; };

// Per thread.
#define EIGHTS 2

void main() {
  const uint per_row = CEIL_DIV(row_eights, WG * EIGHTS);
  const uint row = group_index() / per_row;
  if (row >= rows) return;
  const uint plane = row / extents[0];
  const uint start = row % extents[0] * strides[0] + plane % extents[1] * strides[1] + plane / extents[1] * strides[2];
  const uint first = group_index() % per_row * WG * EIGHTS + thread_index();
  uvec4 converted[EIGHTS];
  UNROLLED(i, EIGHTS) {
    const uint eight = min(first + i * WG, row_eights - 1);
#if WEIGHTS
    const Piece piece = load_piece(start, eight / 2);
    converted[i] = eight % 2 == 0 ? half_weights_side(piece, 0, true) : half_weights_side(piece, 1, true);
#else
    converted[i] = uvec4(as_half_pairs(activation_quad(start + 8 * eight)), as_half_pairs(activation_quad(start + 8 * eight + 4)));
#endif
  }
  UNROLLED(i, EIGHTS) {
    const uint eight = first + i * WG;
    if (eight >= row_eights) break;
#if FOR_FRAGMENTS
    halves[fragment_order(row, eight, row_eights)] = converted[i];
#else
    halves[row * row_eights + eight] = converted[i];
#endif
  }
}
