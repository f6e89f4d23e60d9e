// STAGE quartets of one column of activations in shared memory, in the form that METHOD multiplies. A group is the
// pieces that share a scale.
#if METHOD == METHOD_BYTES
#define GROUP PIECES_PER_SCALE
#define STAGED_WORDS PLANES
#else
#define GROUP 1
#define STAGED_WORDS (IN_FLOATS ? 4 : 2)
#endif
#define GROUPS (4 / GROUP)

// Two more than a stage, which moves each member to other banks.
shared uvec4 staged[STAGED_WORDS][4][STAGE + 2];

#if METHOD == METHOD_BYTES
// An activation is the sum of a coarse term of one byte and, with more planes, a fine term. Each has a scale for its
// group. The coarse one is exact for the largest activation, so an outlier costs its neighbours little.
#define TERMS MIN(PLANES, 2)
uint planes_of(uint term) { return term == 0 ? 1 : PLANES - 1; }

// Of each term the scale, and the sum of its whole numbers: as a float where a minimum multiplies it, else times the bias.
#if PLANES == 1
#define Scales uvec2
#else
#define Scales uvec4
#endif
shared Scales staged_scales[GROUPS][STAGE];

struct Staged { ivec4 planes[PLANES][GROUP]; Scales scales; };

// For all lanes at once, since those of a group agree on its scales.
void stage_piece(uint index, vec4 quads[4], bool is_stored) {
  uvec4 words[PLANES];
  Scales scales;
  // Bytes hold neither infinity nor NaN, so the scale does.
  const bool is_finite = floatBitsToUint(size_of(quads)) < 0x7F800000u;
  UNROLLED(term, TERMS) {
    const vec4 sizes = max(max(abs(quads[0]), abs(quads[1])), max(abs(quads[2]), abs(quads[3])));
    uint largest = mix(0x7FC00000u, floatBitsToUint(max(max(max(sizes.x, sizes.y), max(sizes.z, sizes.w)), 1e-30)), is_finite);
    if (GROUP == 2) largest = max(largest, subgroupShuffleXor(largest, 1));
    const float scale = uintBitsToFloat(largest) * (planes_of(term) == 1 ? 1.0 / 127.0 : 1.0 / 32500.0);
    // Adding 128 to the lower of two bytes, and then taking it away, leaves both signed.
    const uint carry = planes_of(term) == 1 ? 0 : 0x80;
    // The sum with this has the rounded number in its low bits. Converting would take eight times as long.
    const float rounder = 12582912.0 + carry;
    int sum = -16 * floatBitsToInt(rounder);
    UNROLLED(quad, 4) {
      precise const vec4 raised = fma(quads[quad], vec4(1.0 / scale), vec4(rounder));
      precise const vec4 rounded = raised - rounder;
      quads[quad] = fma(rounded, vec4(-scale), quads[quad]);
      const ivec4 numbers = floatBitsToInt(raised);
      sum += (numbers.x + numbers.y) + (numbers.z + numbers.w);
      UNROLLED(i, planes_of(term)) {
        const uvec4 bytes = (uvec4(numbers) >> (8 * (planes_of(term) - 1 - i)) & 0xFF) << uvec4(0, 8, 16, 24);
        words[term + i][quad] = (bytes.x | bytes.y | bytes.z | bytes.w) ^ i * carry * 0x01010101u;
      }
    }
    if (GROUP == 2) sum += subgroupShuffleXor(sum, 1);
    scales[2 * term] = floatBitsToUint(scale);
#ifdef HAS_MINIMUM
    scales[2 * term + 1] = floatBitsToUint(float(sum));
#else
    scales[2 * term + 1] = uint(-CODE_BIAS * sum);
#endif
  }
  if (!is_stored) return;
  UNROLLED(plane, PLANES) staged[plane][member_of(index)][quartet_of(index)] = words[plane];
  if (index % GROUP == 0) staged_scales[member_of(index) / GROUP][quartet_of(index)] = scales;
}

Staged staged_group(uint quartet, uint group) {
  Staged x;
  UNROLLED(plane, PLANES) UNROLLED(i, GROUP) x.planes[plane][i] = ivec4(staged[plane][group * GROUP + i][quartet]);
  x.scales = staged_scales[group][quartet];
  return x;
}

float term_dot(Piece first, Piece last, Staged x, uint term) {
  int sum = 0;
  UNROLLED(plane, planes_of(term)) {
    sum *= 256;
#if CODE_BIAS != 0
    if (plane == planes_of(term) - 1) sum += int(x.scales[2 * term + 1]);
#endif
    UNROLLED(i, GROUP) UNROLLED(quad, 4) {
      sum += dotPacked4x8EXT(int(i == 0 ? piece_byte_codes(first, quad) : piece_byte_codes(last, quad)), x.planes[term + plane][i][quad]);
    }
  }
  return float(sum);
}

float add_group(float total, Piece first, Piece last, Staged x) {
#ifdef HAS_MINIMUM
  // Term by term, so that the minimum cancels in an outlier's product before the others join it.
  UNROLLED(term, TERMS) {
    precise const float of_minimum = uintBitsToFloat(x.scales[2 * term + 1]) * piece_minimum(first);
#ifdef HAS_SUB_SCALES
    precise const float product = fma(term_dot(first, last, x, term), piece_scale(first), of_minimum);
#else
    // Both are rounded alike, so that weights of zero give zero.
    precise const float product = term_dot(first, last, x, term) * piece_scale(first) + of_minimum;
#endif
    total = fma(product, uintBitsToFloat(x.scales[2 * term]), total);
  }
  return total;
#else
  float sum = -0.0;
  UNROLLED(term, TERMS) sum = fma(term_dot(first, last, x, term), uintBitsToFloat(x.scales[2 * term]), sum);
  return fma(sum, piece_scale(first), total);
#endif
}
#else
#if METHOD == METHOD_HALF
shared float staged_scales[4][STAGE];
#endif

#define Staged Operand

void stage_piece(uint index, vec4 quads[4], bool is_stored) {
  if (!is_stored) return;
#if IN_FLOATS
  UNROLLED(i, 4) staged[i][member_of(index)][quartet_of(index)] = floatBitsToUint(quads[i]);
#else
  const Operand x = ready_activations(quads);
  uvec4 words[2];
  UNROLLED(i, 8) words[i / 4][i % 4] = packFloat2x16(x.pairs[i]);
  UNROLLED(i, 2) staged[i][member_of(index)][quartet_of(index)] = words[i];
  staged_scales[member_of(index)][quartet_of(index)] = x.scale;
#endif
}

Operand staged_group(uint quartet, uint member) {
  Operand x;
#if IN_FLOATS
  UNROLLED(i, 4) x.quads[i] = uintBitsToFloat(staged[i][member][quartet]);
  x.scale = 1.0;
#else
  const uvec4 words[2] = uvec4[](staged[0][member][quartet], staged[1][member][quartet]);
  UNROLLED(i, 8) x.pairs[i] = unpackFloat2x16(words[i / 4][i % 4]);
  x.scale = staged_scales[member][quartet];
#endif
  return x;
}

float add_group(float total, Piece piece, Piece same, Operand x) {
  const Operand w = ready_weights(piece);
  return fma(piece_dot(w, x), w.scale, total);
}
#endif

vec4 coming_quads[4];
#if PROLOGUE != PROLOGUE_NONE
vec4 coming_multipliers[4];
#endif
#if PROLOGUE == PROLOGUE_NORM
shared float subgroup_squares[WG / SUBGROUP];
float staged_squares = 0.0;
float staged_factor;  // The norm's, once the last stage is in.
#endif

uint staged_pieces(uint first_quartet) { return 4 * min(QUARTETS - first_quartet, STAGE); }
bool subgroup_stages(uint first_quartet, uint done) { return done + gl_SubgroupID * SUBGROUP < staged_pieces(first_quartet); }

void load_activations(uint first_quartet, uint done) {
  const uint piece = 4 * first_quartet + min(done + thread_index(), staged_pieces(first_quartet) - 1);
  UNROLLED(quad, 4) coming_quads[quad] = activation_quad(activations_start(0) + 16 * piece + 4 * quad);
#if PROLOGUE != PROLOGUE_NONE
  UNROLLED(quad, 4) coming_multipliers[quad] = multiplier_quad(16 * piece + 4 * quad);
#endif
}

// In two parts, so that weights can be sent for in between.
void begin_stage(uint first_quartet) {
  if (subgroup_stages(first_quartet, 0)) load_activations(first_quartet, 0);
}

void finish_stage(uint first_quartet) {
  for (uint done = 0; subgroup_stages(first_quartet, done); done += WG) {
#if PROLOGUE == PROLOGUE_NONE
    const vec4 quads[4] = coming_quads;
#else
    vec4 quads[4];
    UNROLLED(quad, 4) quads[quad] = after_prologue(coming_quads[quad], coming_multipliers[quad]);
#endif
#if PROLOGUE == PROLOGUE_NORM
    if (done + thread_index() < staged_pieces(first_quartet)) {
      UNROLLED(quad, 4) staged_squares += dot(coming_quads[quad], coming_quads[quad]);
    }
#endif
    if (subgroup_stages(first_quartet, done + WG)) load_activations(first_quartet, done + WG);
    stage_piece(done + thread_index(), quads, done + thread_index() < staged_pieces(first_quartet));
  }
#if PROLOGUE == PROLOGUE_NORM
  float of_subgroup = staged_squares;
  [[unroll]] for (uint partner = 1; partner < SUBGROUP; partner *= 2) of_subgroup += subgroupShuffleXor(of_subgroup, partner);
  if (gl_SubgroupInvocationID == 0) subgroup_squares[gl_SubgroupID] = of_subgroup;
#endif
  barrier();
#if PROLOGUE == PROLOGUE_NORM
  float squares = 0.0;
  UNROLLED_ON_GPU(i, WG / SUBGROUP) squares += subgroup_squares[i];
  staged_factor = norm_factor(squares);
#endif
}
