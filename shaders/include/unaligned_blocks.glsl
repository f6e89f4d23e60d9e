// For formats whose blocks are not aligned to words. Loads give raw words, so that nothing waits for them until
// they are used.
#ifndef WIDE_LOADS
#define WIDE_LOADS 0  // 1 loads whole quartets, two words at a time, which touches each cache line half as often.
#endif                // The weights have to end with such a pair.

#if WIDE_LOADS
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { uvec2 word_pairs[]; };

// QUARTET_PAIRS of them, and the bytes in the first that are not wanted.
struct Loaded { uvec2 pairs[QUARTET_PAIRS]; uint skipped; uint quartet; };

// Pieces are taken from here, at constant places, as they are from the buffer otherwise.
uint block_words[2 * QUARTET_PAIRS];

void skip_word(Loaded loaded) {
  UNROLLED(i, 2 * QUARTET_PAIRS) {
    block_words[i] = mix(loaded.pairs[i / 2][i % 2], loaded.pairs[min(i + 1, 2 * QUARTET_PAIRS - 1) / 2][(i + 1) % 2], loaded.skipped >= 4);
  }
}
#else
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { uint block_words[]; };
#endif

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
