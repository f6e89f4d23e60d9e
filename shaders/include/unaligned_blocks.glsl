// For formats whose blocks are not aligned to words. Loads give raw words, so that nothing waits for them until
// they are used.
#ifndef LOAD_WORDS
#define LOAD_WORDS 1  // Of one access: 1, 2 or 4. Wider ones are fewer, and cost selects and registers. The tensor must be whole ones.
#endif

#define LOAD_BYTES (4 * LOAD_WORDS)
layout(binding = BLOCKS_BINDING) readonly buffer Blocks { uint block_words[]; };
#if LOAD_WORDS == 4
layout(binding = BLOCKS_BINDING) readonly buffer WideBlocks { uvec4 block_loads[]; };
#define word_at(load, i) block_loads[load][i]
#elif LOAD_WORDS == 2
layout(binding = BLOCKS_BINDING) readonly buffer WideBlocks { uvec2 block_loads[]; };
#define word_at(load, i) block_loads[load][i]
#else
#define word_at(load, i) block_words[load]
#endif

// An access and some bytes after it. The compiler folds the shifts away where it knows the bytes.
struct Place { uint load; uint bytes; };

Place place_at(uint byte) { return Place(byte / LOAD_BYTES, byte % LOAD_BYTES); }
Place place_of(uint block) { return place_at(block * BLOCK_BYTES); }
Place after(Place place, uint bytes) { return Place(place.load + bytes / LOAD_BYTES, place.bytes + bytes % LOAD_BYTES); }

// For rows of whole pairs of blocks.
Place place_in_pair(uint pair, uint second) { return after(place_at(pair * (2 * BLOCK_BYTES)), second * BLOCK_BYTES); }

// One byte, or two at an even place.
struct Short { uint word; uint shift; };

Short load_short(Place place) { return Short(block_words[place.load * LOAD_WORDS + place.bytes / 4], place.bytes % 4 * 8); }
uint bits_of(Short loaded) { return loaded.word >> loaded.shift; }
float half_of(Short loaded) { return unpackHalf2x16(bits_of(loaded)).x; }

// Sixteen bytes, which start after `skipped` others.
struct Window { uint words[4 + LOAD_WORDS]; uint skipped; };

// With `has_sequel` the block goes on for sixteen bytes, so the last access needs no care, and is the next window's first.
Window load_window(Place place, const bool has_sequel) {
  Window window;
  const uint first = place.load + place.bytes / LOAD_BYTES;
  const uint last = has_sequel ? first + 4 / LOAD_WORDS : place.load + (place.bytes + 15) / LOAD_BYTES;
  UNROLLED(i, 4 + LOAD_WORDS) window.words[i] = word_at(i < 4 ? first + i / LOAD_WORDS : last, i % LOAD_WORDS);
  window.skipped = place.bytes % LOAD_BYTES;
  return window;
}

uint word_of(Window window, uint quad) {
  [[unroll]] for (uint words = LOAD_WORDS / 2; words > 0; words /= 2) {
    UNROLLED(i, 4 + words) window.words[i] = (window.skipped & 4 * words) != 0 ? window.words[i + words] : window.words[i];
  }
  const uvec4 words = uvec4(window.words[0], window.words[1], window.words[2], window.words[3]);
  const uint shift = window.skipped % 4 * 8;
  return (words[quad] >> shift) + uvec4(words.yzw, window.words[4])[quad] * (0x80000000u >> shift << 1);
}
