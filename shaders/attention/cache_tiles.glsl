// A tile is 64 values of 16 keys, or of their values, as the columns of eight matrices of fragments.glsl. Lane 4 g + t
// ends with the scores of keys 4 t to 4 t + 3, and so has those keys' values.
struct Tile { uvec4 words[4]; };

#define FORMAT_OF(of_values) ((of_values) ? V_FORMAT : K_FORMAT)

uint g, t;

uint tile_row(const bool of_values, uint first, uint i) {
  return of_values ? value_row(first + 4 * t + i) : key_row(first + g / 2 * 4 + i / 2 * 2 + g % 2);
}
uint tile_chunk(const bool of_values, uint slice, uint i) { return 8 * slice + (of_values ? g : i % 2 * 4 + t); }

Tile load_tile(const bool of_values, uint first, uint slice) {
  Tile raw;
  UNROLLED(i, 4) {
    const uvec2 at = uvec2(tile_row(of_values, first, i), tile_chunk(of_values, slice, i));
    raw.words[i] = of_values ? load_value(at.x, at.y) : load_key(at.x, at.y);
  }
  return raw;
}

float tile_scale(const bool of_values, Tile raw, uint first, uint slice, uint i) {
  return scale_in(raw.words[i].w, block_at(FORMAT_OF(of_values), tile_row(of_values, first, i), tile_chunk(of_values, slice, i)));
}

// Codes are paired in the order (0, 2), (1, 3). The second term is what rounding took from the first.
Tile tile_halves(const bool of_values, Tile raw, uint first, uint slice, float unit, const uint term) {
  const uint format = FORMAT_OF(of_values);
  if (format == FORMAT_F16) return raw;
  Tile halves;
  UNROLLED(i, 4) {
    const uvec2 words = codes_in(format, raw.words[i], tile_row(of_values, first, i), tile_chunk(of_values, slice, i));
    const f16vec2 scale = f16vec2(tile_scale(of_values, raw, first, slice, i) * (1.0 / unit));
    UNROLLED(pair, 4) {
      const uint raised = even_codes_plus_1024(format, words[pair / 2] >> pair % 2 * 8);
      precise const f16vec2 codes = unpackFloat2x16(raised) - float16_t(1024.0 + LARGEST_CODE_OF(format));
      precise const f16vec2 values = codes * scale;
      halves.words[i][pair] = packFloat2x16(term == 0 ? values : fma(codes, scale, -values));
    }
  }
  return halves;
}

// Each value of four keys side by side.
Tile transposed(Tile halves) {
  Tile turned;
  UNROLLED(value, 8) UNROLLED(keys, 2) {
    const uint pair = V_FORMAT == FORMAT_F16 ? value / 2 : value / 4 * 2 + value % 2;
    const uint side = V_FORMAT == FORMAT_F16 ? value % 2 : value / 2 % 2;
    turned.words[value / 2][value % 2 * 2 + keys] = packFloat2x16(
        f16vec2(unpackFloat2x16(halves.words[2 * keys][pair])[side], unpackFloat2x16(halves.words[2 * keys + 1][pair])[side]));
  }
  return turned;
}

Columns tile_columns(Tile tile, uint index) {
  return columns_fragment(index % 2 == 0 ? tile.words[index / 2].xy : tile.words[index / 2].zw);
}
