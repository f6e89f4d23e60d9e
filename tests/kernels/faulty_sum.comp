#version 450
// One thread sums every row, which lavapipe compiles in no time.
#define SKIPS_WORK 1
#define WRITES_NOTHING 2
#define OVERRUNS_OUTPUT 3
#define OVERRUNS_SCRATCH 4
#define CHANGES_INPUT 5
#define READS_PAST_INPUT 6
#define READS_UNWRITTEN_SCRATCH 7
#define FAILS_ON_SECOND_RUN 8
#define FAILS_ON_LARGE_VALUES 9
#define DROPS_TAIL 10
#define HANGS 11
#define CRASHES 12
#define DOES_NOT_COMPILE 13

#if FAULT == CRASHES
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Pointer { float target; };
#endif

layout(local_size_x = 1) in;
layout(binding = 0) buffer Source { float source[]; };
layout(binding = 1) buffer Sums { float sums[]; };
layout(binding = 2) volatile buffer Spare { float spare[]; };
layout(push_constant) uniform Push { uint row_length; uint rows; uint twin; };

float row_sum(uint row) {
  uint count = row_length;
  if (FAULT == SKIPS_WORK && row >= 2) count /= 2;
  if (FAULT == READS_PAST_INPUT && row == rows - 1) count += 1;
  if (FAULT == DROPS_TAIL) count -= count % 64;
  float sum = FAULT == READS_UNWRITTEN_SCRATCH ? spare[0] : 0.0;
  for (uint i = 0; i < count; ++i) {
    const float value = source[row * row_length + i];
    sum += FAULT == FAILS_ON_LARGE_VALUES ? min(value, 500.0) : value;
  }
  return sum;
}

void main() {
  if (FAULT == WRITES_NOTHING) return;
  for (uint row = 0; row < rows; ++row) sums[row] = row_sum(row);

  if (FAULT == OVERRUNS_OUTPUT) sums[rows] = 0.0;
  if (FAULT == OVERRUNS_SCRATCH) spare[2] = 0.0;
  if (FAULT == CHANGES_INPUT) source[5] += 1.0;
  if (FAULT == FAILS_ON_SECOND_RUN) {
    if (spare[0] == 1.0) sums[0] += 100.0;
    spare[0] = 1.0;
  }
#if FAULT == HANGS
  while (spare[0] != 2.0) spare[1] = 1.0;
#elif FAULT == CRASHES
  // An address, since some versions of lavapipe drop a write that is merely out of bounds.
  Pointer(uvec2(16 * rows, 0)).target = 1.0;
#elif FAULT == DOES_NOT_COMPILE
  undeclared_name = 1.0;
#endif
}
