#version 450
// Holds an output against the reference, by the rules of src/measure/judge.cpp. For each piece, a workgroup writes its
// sum of squared errors, or -1 if it saw a bad element. No subgroup operation: the driver may lie about those.
layout(local_size_x = 128) in;
struct Piece { uint begin; uint end; float inverse_rms; };
layout(binding = 0) readonly buffer Output { uint words[]; };
layout(binding = 1) readonly buffer Values { uint values[]; };
layout(binding = 2) readonly buffer Scales { float scales[]; };
layout(binding = 3) readonly buffer Pieces { Piece pieces[]; };
layout(binding = 4) writeonly buffer Verdicts { float verdicts[]; };
layout(push_constant) uniform Push {
  uint piece_count;
  uint is_half;
  uint start;
  float tolerance;
};

const float NOT_SAMPLED = -1.0;
const float NOT_WRITTEN = -2.0;
const uint INFINITY = 0x7F800000;

shared float errors[128];
shared uint any_bad;

void main() {
  const uint index = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  if (index >= piece_count) return;
  const Piece piece = pieces[index];
  const uint thread = gl_LocalInvocationID.x;
  if (thread == 0) any_bad = 0;
  barrier();
  float squares = 0.0;
  bool bad = false;
  for (uint i = piece.begin + thread; i < piece.end; i += 128) {
    const uint bits = is_half != 0 ? (words[i / 2] >> (i % 2 * 16)) & 0xFFFF : words[i];
    const uint exponent = is_half != 0 ? 0x7C00 : INFINITY;
    const float got = is_half != 0 ? unpackHalf2x16(bits).x : uintBitsToFloat(bits);
    const uint expected = values[i];
    const float scale = scales[i];
    if ((expected & INFINITY) == INFINITY) {
      bad = bad || ((expected & 0x7FFFFFFF) == INFINITY && floatBitsToUint(got) != expected);
    } else if (scale == NOT_WRITTEN) {
      bad = bad || bits != (is_half != 0 ? start & 0xFFFF : start);
    } else if ((bits & exponent) == exponent) {
      bad = true;
    } else if (scale != NOT_SAMPLED) {
      const float error = abs(got - uintBitsToFloat(expected));
      bad = bad || !(error <= tolerance * scale);
      squares += (error * piece.inverse_rms) * (error * piece.inverse_rms);
    }
  }
  errors[thread] = squares;
  if (bad) atomicOr(any_bad, 1);
  barrier();
  if (thread != 0) return;
  for (uint i = 1; i < 128; ++i) squares += errors[i];
  verdicts[index] = any_bad != 0 ? -1.0 : squares;
}
