// For formats whose blocks are not aligned to words. A piece is 16 bytes of codes and the first word of its block.
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { uint block_words[]; };

uint word_at(uint byte) {
  const uint shift = byte % 4 * 8;
  return shift == 0 ? block_words[byte / 4] : block_words[byte / 4] >> shift | block_words[byte / 4 + 1] << (32 - shift);
}

struct Piece { uvec4 codes; uint scale; };

Piece piece_at(uint block_byte, uint codes_offset, uint shift) {
  const uint at = block_byte + codes_offset;
  return Piece(uvec4(word_at(at), word_at(at + 4), word_at(at + 8), word_at(at + 12)) >> shift, word_at(block_byte));
}
