#version 450
// Adds, in fp32, the rows whose blocks differ too much in size for fp16 to hold them in one unit. to_half.comp gave those
// a unit of zero, so the matrix units took them for zero. Few models have any, and a workgroup that finds none ends at once.
#define ONTO_RESULT
#include <group.glsl>
#include <blocks.glsl>
#include "activations.glsl"
#include "tile.glsl"
#include "epilogue.glsl"

layout(binding = ROUTING == ROUTING_BATCH ? 3 : 4) readonly buffer RowUnits { float row_units[]; };

shared uint wide_count, wide_rows[WG];

void main() {
  if (!locate_tile()) return;
  const uint thread = thread_index();
  if (thread == 0) wide_count = 0;
  barrier();
  if (in_tile(thread, 0) && row_units[matrix * m + first_row + thread] == 0.0) wide_rows[atomicAdd(wide_count, 1)] = thread;
  barrier();
  for (uint item = thread; item < wide_count * column_count; item += WG) {
    const uint row = wide_rows[item / column_count];
    const uint column = item % column_count;
    const uint b = activations_start(column);
    float sum = 0.0;
    for (uint index = 0; index < k / 16; ++index) {
      const Piece piece = load_piece(row_start(row), index);
      float of_piece = 0.0;
      UNROLLED(quad, 4) of_piece += dot(piece_values(piece, quad), activation_quad(b + 16 * index + 4 * quad));
      sum += of_piece;
    }
    store_result(result_index(row, column), sum);
  }
}
