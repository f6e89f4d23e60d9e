#version 450
// Holds one part of an output against the reference, by the rules of src/worker/judge.cpp. Each workgroup writes its
// sum of squared errors, or -1 if it saw a bad element. No subgroup operation: the driver may lie about those.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Output { uint words[]; };
layout(binding = 1) readonly buffer Values { float values[]; };
layout(binding = 2) readonly buffer Scales { float scales[]; };
layout(binding = 3) writeonly buffer Verdicts { float verdicts[]; };
layout(push_constant) uniform Push {
  uint begin;
  uint end;
  uint is_half;
  uint poison;
  float tolerance;
  float inverse_rms;
};

const float NOT_SAMPLED = -1.0;
const float NOT_WRITTEN = -2.0;

shared float errors[128];
shared uint any_bad;

void main() {
  const uint thread = gl_LocalInvocationID.x;
  if (thread == 0) any_bad = 0;
  barrier();
  float squares = 0.0;
  bool bad = false;
  for (uint i = begin + gl_GlobalInvocationID.x; i < end; i += gl_NumWorkGroups.x * 128) {
    const uint bits = is_half != 0 ? (words[i / 2] >> (i % 2 * 16)) & 0xFFFF : words[i];
    const uint exponent = is_half != 0 ? 0x7C00 : 0x7F800000;
    const float got = is_half != 0 ? unpackHalf2x16(bits).x : uintBitsToFloat(bits);
    const float scale = scales[i];
    if (scale == NOT_WRITTEN) {
      bad = bad || bits != (is_half != 0 ? poison & 0xFFFF : poison);
    } else if ((bits & exponent) == exponent) {
      bad = true;
    } else if (scale != NOT_SAMPLED) {
      const float error = abs(got - values[i]);
      bad = bad || !(error <= tolerance * scale);
      squares += (error * inverse_rms) * (error * inverse_rms);
    }
  }
  errors[thread] = squares;
  if (bad) atomicOr(any_bad, 1);
  barrier();
  if (thread != 0) return;
  for (uint i = 1; i < 128; ++i) squares += errors[i];
  verdicts[gl_WorkGroupID.x] = any_bad != 0 ? -1.0 : squares;
}
