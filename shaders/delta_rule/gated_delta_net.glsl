// The vectors are q, k and, with KDA, the per-channel decay. The scalars are the decay and beta.
#ifndef KDA
#define KDA 0  // 1 if each channel has its own decay.
#endif
#ifndef SNAPSHOTS
#define SNAPSHOTS 1  // States to write: those after the last so many tokens.
#endif
#ifndef HEADS
#define HEADS 1  // With ONE_TOKEN, in place of the push constant.
#endif
#ifndef KEY_HEADS
#define KEY_HEADS HEADS  // Likewise.
#endif

#define VECTORS (KDA != 0 ? 3 : 2)
#define STATE_BINDING 5
#define SCALE inversesqrt(float(S))

layout(binding = 0) readonly buffer Q { vec4 queries[]; };
layout(binding = 1) readonly buffer K { vec4 keys[]; };
layout(binding = 2) readonly buffer V { float values[]; };
#if KDA
layout(binding = 3) readonly buffer G { vec4 log_decays[]; };
#else
layout(binding = 3) readonly buffer G { float log_decays[]; };
#endif
layout(binding = 4) readonly buffer Beta { float betas[]; };

// Strides count floats, and are those of heads, tokens and sequences.
layout(push_constant) uniform Push {
  uint heads;
  uint tokens;
  uint pairs;
  uint key_heads;
  uint key_strides[3];
  uint value_strides[3];
};

// For decoding, where even the divisions by these count.
#if ONE_TOKEN
#define heads uint(HEADS)
#define key_heads uint(KEY_HEADS)
#define tokens 1u
#endif

uint first_key, first_value, first_gate;

void seek(uint pair) {
  const uint head = pair % heads;
  const uint sequence = pair / heads;
  first_key = head % key_heads * key_strides[0] + sequence * key_strides[2];
  first_value = head * value_strides[0] + sequence * value_strides[2];
  first_gate = sequence * tokens * heads + head;
}

vec4 fetch_vector(uint n, uint token, uint quad) {
#if KDA
  if (n == 2) return log_decays[(first_gate + token * heads) * (S / 4) + quad];
#endif
  const uint at = (first_key + token * key_strides[1]) / 4 + quad;
  return n == 0 ? queries[at] : keys[at];
}

float fetch_value(uint token, uint row) { return values[first_value + token * value_strides[1] + row]; }

vec2 fetch_scalars(uint token) {
#if KDA
  return vec2(0.0, betas[first_gate + token * heads]);
#else
  return vec2(log_decays[first_gate + token * heads], betas[first_gate + token * heads]);
#endif
}

vec4 ready_vector(uint n, vec4 x, bool real) { return n != 2 ? x : real ? exp(x) : vec4(1.0); }
vec2 ready_scalars(vec2 x, bool real) { return real ? vec2(exp(x.x), x.y) : vec2(1.0, 0.0); }

#if KDA
vec4 probe(vec4 x[VECTORS], vec2 scalars) { return x[1] * x[2]; }
vec4 update(vec4 m, vec4 x[VECTORS], vec2 scalars, float v, float p) { return fma(vec4(scalars.y * (v - p)), x[1], m * x[2]); }
#else
vec4 probe(vec4 x[VECTORS], vec2 scalars) { return x[1]; }
vec4 update(vec4 m, vec4 x[VECTORS], vec2 scalars, float v, float p) {
  return fma(vec4(scalars.y * (v - scalars.x * p)), x[1], m * scalars.x);
}
#endif
