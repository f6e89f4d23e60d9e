// For unaligned blocks of two pieces. The format then gives piece_at(block, second).
#include <unaligned_blocks.glsl>

#define PIECES_PER_SCALE 2
#define HAS_QUARTETS
#define load_piece(first_block, index) piece_at(place_of((first_block) + (index) / 2), (index) % 2)
#define load_quartet_piece(first_block, quartet, member) \
  piece_at(place_in_pair((first_block) / 2 + (quartet), (member) / 2), (member) % 2)
