// The operands of GATED_LINEAR_ATTN and, with BONUS, of RWKV_WKV6, whose r and w are q and g here. Both update
// M[i][j] to g[i] M[i][j] + k[i] v[j]. WKV6 reads the old state, plus a bonus u[i] k[i] v[j] for the present token.
#ifndef BONUS
#define BONUS 0  // 1 for RWKV_WKV6.
#endif
#ifndef CHUNKED
#define CHUNKED 0  // 1 cuts the sequence into chunks, which run side by side.
#endif

layout(binding = 0) readonly buffer Keys { vec4 keys[]; };
layout(binding = 1) readonly buffer Values { VALUE_TYPE values[]; };
layout(binding = 2) readonly buffer Queries { vec4 queries[]; };
layout(binding = 3) readonly buffer Gates { vec4 gates[]; };
layout(binding = 4) readonly buffer States { VALUE_TYPE states[]; };
layout(binding = 5) writeonly buffer Result { float result[]; };
layout(binding = 5) writeonly buffer WideResult { VALUE_TYPE wide_result[]; };
#if BONUS
layout(binding = 6) readonly buffer Bonuses { vec4 bonuses[]; };
#endif

layout(push_constant) uniform Push {
  uint heads;
  uint tokens;
  uint pairs;  // Heads times sequences.
  float scale;
#if CHUNKED
  uint chunk_tokens;
  uint chunks;
#endif
};

// Of a pair's first token, in vectors of S floats. The next token is `heads` further.
uint first_vector(uint pair) { return pair / heads * tokens * heads + pair % heads; }

// Where the final states begin in the result, in floats.
uint states_begin() { return pairs * tokens * S; }
