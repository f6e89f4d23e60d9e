#version 450
#define WG 1
#define BLOCKS_BINDING 0
#include <group.glsl>
#include <blocks.glsl>

layout(binding = 1) readonly buffer Activations { vec4 activations[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint k; uint row_blocks; };

void main() {
  float sum = 0.0;
  for (uint index = 0; index < k / 16; ++index) {
    const Piece piece = load_piece(group_index() * row_blocks, index);
    UNROLLED(quad, 4) sum += dot(piece_values(piece, quad), activations[4 * index + quad]);
    sum = unpackHalf2x16(packHalf2x16(vec2(sum))).x;
  }
  result[group_index()] = sum;
}
