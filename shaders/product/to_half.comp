#version 450
// Readies an operand for the matrix units, a workgroup to each row of it: finds the row's unit and, unless UNITS_ONLY,
// writes the row in that unit as dense fp16.
#ifndef WEIGHTS
#define WEIGHTS 0  // 1 if the operand is the weights, not the activations.
#endif
#ifndef UNITS_ONLY
#define UNITS_ONLY 0  // 1 for a product that decodes the weights itself.
#endif
#ifndef FOR_FRAGMENTS
#define FOR_FRAGMENTS 0  // 1 writes in the order of fragment_order.glsl.
#endif
#ifndef IN_QUARTETS
#define IN_QUARTETS 0  // With FOR_FRAGMENTS: 1 puts the same members of four quartets side by side.
#endif

#if WEIGHTS
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#include <group.glsl>
#include <team_reduce.glsl>
#include "units.glsl"
#include "fragment_order.glsl"

layout(binding = 1) writeonly buffer Units { float units[]; };
#if !UNITS_ONLY
layout(binding = 2) writeonly buffer Halves { uvec4 halves[]; };
#endif
layout(push_constant) uniform Push { uint row_eights; uint rows; uint extents[2]; uint strides[3]; };

// Eights that a thread keeps in registers. The rest of a longer row is read twice.
#define KEPT 2

uint row, start;

#if WEIGHTS || IN_QUARTETS
#include <blocks.glsl>
#endif

#if WEIGHTS
#include "half_weights.glsl"

#define Eight Piece
Eight load_eight(uint eight) { return load_piece(start, eight / 2); }
// The largest piece, and the inverse of the smallest that is not zero.
#define Size vec2
Size grown(Size size, Eight values) {
  const float bound = piece_bound(values);
  return max(size, vec2(bound, bound > 0.0 ? 1.0 / bound : 0.0));
}
#ifdef FIXED_ROW_UNIT
float unit_of_row(Size size) { return FIXED_ROW_UNIT; }
#else
float unit_of_row(Size size) {
  const float unit = unit_for(team_max(size.x, WG), ROW_BITS);
  return team_max(size.y, WG) * unit > 1.0 / LEAST_PIECE ? 0.0 : unit;
}
#endif
uvec4 as_halves(Eight values, uint eight, float gain) {
  return eight % 2 == 0 ? half_weights_side(values, 0, gain) : half_weights_side(values, 1, gain);
}
#else
#define ACTIVATIONS_BINDING 0
#include "activations.glsl"

#define Eight mat2x4
#define Size float
Eight load_eight(uint eight) { return Eight(activation_quad(start + 8 * eight), activation_quad(start + 8 * eight + 4)); }
float grown(float size, Eight values) { return size + (size_of(values[0]) + size_of(values[1])); }
float unit_of_row(float size) { return unit_for(team_sum(size, WG), COLUMN_BITS); }
uvec4 as_halves(Eight values, uint eight, float gain) {
  return uvec4(as_half_pairs(values[0] * gain), as_half_pairs(values[1] * gain));
}
#endif

void store_eight(Eight values, uint eight, float gain) {
#if IN_QUARTETS
  const uint quartet = quartet_of(eight / 2);
  const uint piece = quartet / 4 * 16 + member_of(eight / 2) * 4 + quartet % 4;
  halves[fragment_order(row, 2 * piece + eight % 2, CEIL_DIV(row_eights, 32) * 32)] = as_halves(values, eight, gain);
#elif FOR_FRAGMENTS
  halves[fragment_order(row, eight, row_eights)] = as_halves(values, eight, gain);
#elif !UNITS_ONLY
  halves[row * row_eights + eight] = as_halves(values, eight, gain);
#endif
}

void main() {
  row = group_index();
  if (row >= rows) return;
  const uint plane = row / extents[0];
  start = row % extents[0] * strides[0] + plane % extents[1] * strides[1] + plane / extents[1] * strides[2];
  const uint thread = thread_index();

  Eight kept[KEPT];
  UNROLLED(i, KEPT) kept[i] = load_eight(min(thread + i * WG, row_eights - 1));
  Size size = Size(0.0);
  for (uint eight = thread + KEPT * WG; eight < row_eights; eight += WG) size = grown(size, load_eight(eight));
  UNROLLED(i, KEPT) size = thread + i * WG < row_eights ? grown(size, kept[i]) : size;

  const float unit = unit_of_row(size);
#if WEIGHTS
  const float gain = gain_of_row(unit);
#else
  const float gain = inverse_of(unit);
#endif
  if (thread == 0) units[row] = unit;
  UNROLLED(i, KEPT) if (thread + i * WG < row_eights) store_eight(kept[i], thread + i * WG, gain);
  for (uint eight = thread + KEPT * WG; eight < row_eights; eight += WG) store_eight(load_eight(eight), eight, gain);
}
