#version 450
// A workgroup per element of the result, a piece per thread at a time, and a tree in shared memory.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 32  // Threads in a workgroup.
#endif

#define WG BLOCK_SIZE
#define TILE_ROWS 1
#define TILE_COLUMNS 1
#include <group.glsl>
#include <blocks.glsl>
#include <team_reduce.glsl>
#include "activations.glsl"
#include "tile.glsl"
#include "epilogue.glsl"
#include "prologue.glsl"

void main() {
  if (!locate_tile()) return;
  const uint b = activations_start(0);
  float sum = 0.0;
  for (uint index = thread_index(); index < k / 16; index += WG) {
    const Piece piece = load_piece(row_start(0), index);
#if PROLOGUE == PROLOGUE_NONE
    UNROLLED(quad, 4) sum += dot(piece_values(piece, quad), activation_quad(b + 16 * index + 4 * quad));
#else
    UNROLLED(quad, 4) {
      const uint at = 16 * index + 4 * quad;
      sum += dot(piece_values(piece, quad), after_prologue(activation_quad(at), multiplier_quad(at)));
    }
#endif
  }
  sum = team_sum(sum, WG);
#if PROLOGUE == PROLOGUE_NORM
  float squares = 0.0;
  for (uint at = 4 * thread_index(); at < k; at += 4 * WG) squares += dot(activation_quad(at), activation_quad(at));
  sum *= norm_factor(team_sum(squares, WG));
#endif
  if (thread_index() == 0) store_result(result_index(0, 0), sum);
}
