// For formats whose blocks are not aligned to words. Loads give raw words, so that nothing waits for them until
// they are used.
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { uint block_words[]; };

// A word and some bytes after it. The compiler folds the shifts away where it knows the bytes.
struct Place { uint word; uint bytes; };

Place place_of(uint block) { return Place(0, block * BLOCK_BYTES); }
Place after(Place place, uint bytes) { return Place(place.word, place.bytes + bytes); }

// For rows of whole pairs of blocks.
Place place_in_pair(uint pair, uint second) {
  const uint start = pair * (2 * BLOCK_BYTES);
  return Place(start / 4, (BLOCK_BYTES % 2 == 0 ? 0 : start % 4) + second * BLOCK_BYTES);
}

// One byte, or two at an even place.
struct Short { uint word; uint shift; };

Short load_short(Place place) { return Short(block_words[place.word + place.bytes / 4], place.bytes % 4 * 8); }
uint bits_of(Short loaded) { return loaded.word >> loaded.shift; }
float half_of(Short loaded) { return unpackHalf2x16(bits_of(loaded)).x; }

// Sixteen bytes.
struct Window { uvec4 words; uint last; uint shift; };

Window load_window(Place place) {
  const uint first = place.word + place.bytes / 4;
  return Window(uvec4(block_words[first], block_words[first + 1], block_words[first + 2], block_words[first + 3]),
                block_words[place.word + (place.bytes + 15) / 4], place.bytes % 4 * 8);
}

uint word_of(Window window, uint quad) {
  const uint next = uvec4(window.words.yzw, window.last)[quad];
  return (window.words[quad] >> window.shift) + next * (0x80000000u >> window.shift << 1);
}
