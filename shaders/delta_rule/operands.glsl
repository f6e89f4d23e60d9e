// What RWKV_WKV7 and GATED_DELTA_NET share. Each row m of the state belongs to one value index. A token probes it,
// p = m . probe, updates it from p and its own value, and reads it out with its first vector.
//
// An op's file gives VECTORS (per-token vectors over the key index), SCALE, and these functions:
//   seek(pair), fetch_vector(n, token, quad), fetch_value(token, row), fetch_scalars(token)   loads
//   ready_vector(n, x, real), ready_scalars(x, real)   after the loads; a token that is not real must change nothing
//   probe(x, scalars), update(m, x, scalars, v, p)     on four keys at a time
#ifndef WKV7
#define WKV7 0  // 1 for RWKV_WKV7.
#endif
#ifndef S
#define S 64  // The head size.
#endif
#ifndef ONE_TOKEN
#define ONE_TOKEN 0  // 1 promises that a sequence has one token.
#endif

#if WKV7
#include "wkv7.glsl"
#else
#include "gated_delta_net.glsl"
#endif

layout(binding = STATE_BINDING) readonly buffer States { vec4 states[]; };
layout(binding = STATE_BINDING + 1) writeonly buffer Result { float result[]; };
layout(binding = STATE_BINDING + 1) writeonly buffer WideResult { vec4 wide_result[]; };

uint output_index(uint pair, uint token, uint row) { return ((pair / heads * tokens + token) * heads + pair % heads) * S + row; }
uint state_index(uint pair, uint row, uint quad) { return (pair * S + row) * (S / 4) + quad; }

// Snapshot 0 is the final state; snapshot n is the state n tokens earlier.
void store_state(uint snapshot, uint index, vec4 value) { wide_result[pairs * (tokens + snapshot * S) * (S / 4) + index] = value; }
