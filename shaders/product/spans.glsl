// Spans of PIECES neighbouring pieces against one column of activations, which is staged in shared memory as fp16
// with a scale to each span.
#ifndef FEW_BLOCKS
#define FEW_BLOCKS 0  // 1 if the weights have at most 2^24 blocks.
#endif

#ifndef HAS_SPANS
#error This shader needs a format with HAS_SPANS
#endif
#include "units.glsl"

#define SPANS (k / (16 * PIECES))

// Codes and scales are tiny, so a span's activations are made to add up to nearly 2^SPAN_BITS in magnitude, and the
// scales grow by SCALE_GAIN. Its sum then stays under 44,000.
const uint SPAN_BITS = 15;
const float SCALE_GAIN = 2048.0;
// Told that block indices have only 24 bits, NVIDIA's compiler gives all loads of a step one address register.
const uint BLOCK_BITS = FEW_BLOCKS != 0 ? 0xFFFFFFu : ~0u;

shared uvec4 staged[2 * PIECES][MAX_SPANS];
shared float staged_scales[MAX_SPANS];

void load_activations(uint index, out vec4 quads[4]) {
  UNROLLED(quad, 4) quads[quad] = activation_quad(activations_start(0) + 16 * min(index, k / 16 - 1) + 4 * quad);
}

// For all lanes at once: those of a span agree on its scale.
void stage(uint index, vec4 quads[4]) {
  float size = size_of(quads);
  [[unroll]] for (uint partner = 1; partner < PIECES; partner *= 2) size += subgroupShuffleXor(size, partner);
  if (index >= k / 16) return;
  const float unit = unit_for(size, SPAN_BITS);
  const float gain = inverse_of(unit);
  UNROLLED(side, 2) {
    staged[index % PIECES * 2 + side][index / PIECES] =
        uvec4(as_half_pairs(quads[2 * side] * gain), as_half_pairs(quads[2 * side + 1] * gain));
  }
  if (index % PIECES == 0) staged_scales[index / PIECES] = unit * (HALF_CODES_UNIT / SCALE_GAIN);
}

vec4 first_quads[4];
bool has_activations(uint done) { return done + gl_SubgroupID * SUBGROUP < k / 16; }

// In two parts, so that weights can be sent for in between.
void begin_staging() {
  if (has_activations(0)) load_activations(thread_index(), first_quads);
}

void finish_staging() {
  if (has_activations(0)) stage(thread_index(), first_quads);
  for (uint done = WG; has_activations(done); done += WG) {
    vec4 quads[4];
    load_activations(done + thread_index(), quads);
    stage(done + thread_index(), quads);
  }
  barrier();
}

// In two halves, and without the piece's scale.
f16vec2 piece_sum(Piece piece, uvec4 x[2]) {
  f16vec2 sum;
  UNROLLED(pair, 8) {
    const f16vec2 codes = unpackFloat2x16(piece_half_codes(piece, pair / 2)[pair % 2]);
    const f16vec2 values = unpackFloat2x16(x[pair / 4][pair % 4]);
    sum = pair == 0 ? codes * values : fma(codes, values, sum);
  }
  return sum;
}

// The scale of a span's piece, from the word that its last piece has.
f16vec2 span_scale(Piece last, uint index) {
  const uint place = 4 - PIECES + index;
  return f16vec2((unpackFloat2x16(half_codes_scales(last)[place % 2]) * float16_t(SCALE_GAIN))[place / 2]);
}
