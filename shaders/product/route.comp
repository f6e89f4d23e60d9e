#version 450
// Groups the (token, slot) pairs by expert, in one workgroup, and cuts each expert's pairs into tiles for tile.glsl.
// The order within and among experts is that of the atomics; no result depends on it.
#ifndef EXPERTS
#define EXPERTS 256  // At least the number of experts.
#endif

#include <group.glsl>

layout(binding = 0) readonly buffer Ids { uint ids[]; };
layout(binding = 1) writeonly buffer Routes { uint routes[]; };
layout(push_constant) uniform Push { uint pairs; uint used; uint ids_stride; uint column_tiles; uint tile_columns; };

// First each expert's count, then where its next entry goes.
shared uint cursors[EXPERTS];
shared uint entries_taken, tiles_taken;

uint expert_of(uint pair) { return ids[pair / used * ids_stride + pair % used]; }

void main() {
  const uint thread = thread_index();
  for (uint expert = thread; expert < EXPERTS; expert += WG) cursors[expert] = 0;
  if (thread == 0) entries_taken = tiles_taken = 0;
  barrier();
  for (uint pair = thread; pair < pairs; pair += WG) atomicAdd(cursors[expert_of(pair)], 1);
  barrier();
  for (uint expert = thread; expert < EXPERTS; expert += WG) {
    const uint count = cursors[expert];
    const uint first = atomicAdd(entries_taken, count);
    uint tile = atomicAdd(tiles_taken, CEIL_DIV(count, tile_columns));
    for (uint done = 0; done < count; done += tile_columns, ++tile) {
      routes[3 * tile] = expert;
      routes[3 * tile + 1] = first + done;
      routes[3 * tile + 2] = min(count - done, tile_columns);
    }
    cursors[expert] = first;
  }
  barrier();
  for (uint pair = thread; pair < pairs; pair += WG) routes[3 * column_tiles + atomicAdd(cursors[expert_of(pair)], 1)] = pair;
  for (uint word = 3 * tiles_taken + thread; word < 3 * column_tiles; word += WG) routes[word] = 0;
}
