#version 450
// As rows.comp with GATHER, a value at a time: for rows of plain floats that are no whole pieces.
#include <group.glsl>
#include <single_floats.glsl>

layout(binding = 0) readonly buffer Table { uint table[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(binding = 2) readonly buffer Indices { uint indices[]; };
layout(push_constant) uniform Push { uint rows; uint row_blocks; uint table_rows; uint batch_indices; uint index_stride; };

void main() {
  const uint at = group_index() * WG + thread_index();
  const uint row = at / row_blocks;
  if (row >= rows) return;
  const uint batch = row / batch_indices;
  const uint source = batch * table_rows + indices[batch * index_stride + row % batch_indices];
  result[at] = FLOAT_AT(table, FORMAT, source * row_blocks + at % row_blocks);
}
