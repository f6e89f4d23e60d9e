// For unaligned blocks of two pieces. The format then gives piece_at(block, second).
#define QUARTET_PAIRS ((2 * BLOCK_BYTES + 4) / 8)
#include <unaligned_blocks.glsl>

#define PIECES_PER_SCALE 2
#define HAS_QUARTETS
#define load_piece(first_block, index) piece_at(place_of((first_block) + (index) / 2), (index) % 2)

#if WIDE_LOADS
#if 2 * BLOCK_BYTES % 8 != 4
#error WIDE_LOADS needs quartets of an odd number of words
#endif
Loaded load_quartet_piece(uint first_block, uint quartet, uint member) {
  const uint start = (first_block / 2 + quartet) * (2 * BLOCK_BYTES);
  Loaded loaded;
  UNROLLED(i, QUARTET_PAIRS) loaded.pairs[i] = word_pairs[start / 8 + i];
  loaded.skipped = start % 8;
  return loaded;
}
#define wide_member(loaded, member) piece_at(Place(0, (member) / 2 * BLOCK_BYTES), (member) % 2)
#else
#define load_quartet_piece(first_block, quartet, member) \
  piece_at(place_in_pair((first_block) / 2 + (quartet), (member) / 2), (member) % 2)
#endif
