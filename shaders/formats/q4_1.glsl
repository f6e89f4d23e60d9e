// Q4_1: 32 values in 20 bytes. An fp16 scale and minimum, then codes: the first piece in the low nibbles.
#define LARGEST_CODE 15.0
#define HAS_MINIMUM

struct Block { uint scale_and_minimum; uint codes[4]; };
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { Block blocks[]; };

struct Piece { uvec4 codes; uint scale_and_minimum; };

Piece load_piece(uint first_block, uint index) {
  const Block block = blocks[first_block + index / 2];
  return Piece(uvec4(block.codes[0], block.codes[1], block.codes[2], block.codes[3]) >> (index % 2 * 4), block.scale_and_minimum);
}

float piece_scale(Piece piece) { return unpackHalf2x16(piece.scale_and_minimum).x; }
float piece_minimum(Piece piece) { return unpackHalf2x16(piece.scale_and_minimum).y; }
ivec4 piece_codes(Piece piece, uint quad) { return ivec4(low_nibbles(piece.codes[quad])); }
