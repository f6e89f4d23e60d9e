#define VECTORS 5
#define STATE_BINDING 6
#define SCALE 1.0
#define SNAPSHOTS 1

layout(binding = 0) readonly buffer R { vec4 receptances[]; };
layout(binding = 1) readonly buffer W { vec4 decays[]; };
layout(binding = 2) readonly buffer K { vec4 keys[]; };
layout(binding = 3) readonly buffer V { float values[]; };
layout(binding = 4) readonly buffer A { vec4 probes[]; };
layout(binding = 5) readonly buffer B { vec4 replacements[]; };
layout(push_constant) uniform Push { uint heads; uint tokens; uint pairs; };

uint first_vector;

void seek(uint pair) { first_vector = pair / heads * tokens * heads + pair % heads; }

vec4 fetch_vector(uint n, uint token, uint quad) {
  const uint at = (first_vector + token * heads) * (S / 4) + quad;
  return n == 0 ? receptances[at] : n == 1 ? decays[at] : n == 2 ? keys[at] : n == 3 ? probes[at] : replacements[at];
}

float fetch_value(uint token, uint row) { return values[(first_vector + token * heads) * S + row]; }
vec2 fetch_scalars(uint token) { return vec2(0.0); }

vec4 ready_vector(uint n, vec4 x, bool real) { return real ? x : vec4(n == 1 ? 1.0 : 0.0); }
vec2 ready_scalars(vec2 x, bool real) { return x; }

vec4 probe(vec4 x[VECTORS], vec2 scalars) { return x[3]; }
vec4 update(vec4 m, vec4 x[VECTORS], vec2 scalars, float v, float p) { return fma(vec4(p), x[4], fma(m, x[1], v * x[2])); }
