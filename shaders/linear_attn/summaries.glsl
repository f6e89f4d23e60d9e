// What a chunk does to the state: M becomes product * M + sum. Each thread stores its own tile, in its own order.
layout(binding = 6 + BONUS) buffer Summaries { vec4 summaries[]; };

uint product_index(uint chunk, uint quad) {
  return (pair * (chunks - 1) + chunk) * ((S + 1) * S / 4) + quad_index(quad);
}

uint sum_index(uint chunk, uint quad, uint c) {
  return (pair * (chunks - 1) + chunk) * ((S + 1) * S / 4) + S / 4 + ((slice * QUADS + quad) * COLS + c) * WG + thread;
}
