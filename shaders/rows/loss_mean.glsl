// One workgroup turns what all the others left into the mean loss: with SPLIT, each segment's terms, which JOINERS
// threads join for a row; without, each workgroup's sum of losses. Joining many rows there is slow, so with BY_ROW
// the workgroup that finishes a row joins it.
#ifndef BY_ROW
#define BY_ROW 0  // With SPLIT and FUSED: 1 joins each row as it is finished.
#endif
#ifndef JOINERS
#define JOINERS WG  // A power of two, and at least the segments of a row.
#endif

layout(binding = 3) writeonly buffer Result { float result; };

#if FUSED
// A word is left inverted, so that it is zero only until it arrives. That spares two memory barriers: the last
// workgroup can at worst meet a store that is still on its way. Taking a word zeroes it for the next run.
layout(binding = 2) coherent buffer Partials { uint partials[]; };

// The one value that inverts to zero is a NaN, and becomes another.
void publish(uint slot, float value) { atomicExchange(partials[slot], max(~floatBitsToUint(value), 1)); }

// Slots from `count` on read as zero. The wait is bounded, so that runs which wrongly share the scratch do not hang.
vec4 take(uvec4 slots, uint count) {
  uvec4 words = mix(uvec4(~0u), uvec4(0), lessThan(slots, uvec4(count)));
  uint tries = 0;
  do {
    UNROLLED(i, 4) if (words[i] == 0) words[i] = atomicExchange(partials[slots[i]], 0);
  } while (any(equal(words, uvec4(0))) && ++tries < 65536);
  return uintBitsToFloat(~words);
}
#else
// A barrier parts the passes, so the scratch may start as anything.
layout(binding = 2) buffer Partials { float partials[]; };

void publish(uint slot, float value) { partials[slot] = value; }

vec4 take(uvec4 slots, uint count) {
  vec4 values;
  UNROLLED(i, 4) values[i] = partials[min(slots[i], count - 1)];
  return mix(vec4(0.0), values, lessThan(slots, uvec4(count)));
}
#endif

void publish(uint slot, Terms terms) { UNROLLED(i, 4) publish(4 * slot + i, terms[i]); }

#if SPLIT
// Each team of JOINERS threads names one row, or none by an index past the last.
float joined_loss(uint index) {
  const uint joiner = thread_index() % JOINERS;
  const uvec4 slots = 4 * (index * segments + joiner) + uvec4(0, 1, 2, 3);
  return loss_of(team_terms(index < rows && joiner < segments ? take(slots, 4 * groups) : NO_TERMS, JOINERS));
}
#endif

// With BY_ROW, the rows' losses lie behind the segments' terms.
uint loss_slot(uint index) { return (BY_ROW != 0 ? 4 * groups : 0) + index; }

void write_mean() {
  float sum = 0.0;
#if SPLIT && !BY_ROW
  for (uint done = 0; done < rows; done += WG / JOINERS) {
    const uint index = done + thread_index() / JOINERS;
    const float loss = joined_loss(index);
    if (index < rows && thread_index() % JOINERS == 0) sum += loss;
  }
#else
  const uint end = loss_slot(BY_ROW != 0 ? rows : groups);
  for (uint slot = loss_slot(thread_index()); slot < end; slot += 4 * WG) sum += total(take(slot + WG * uvec4(0, 1, 2, 3), end));
#endif
  sum = team_sum(sum, WG);
  if (thread_index() == 0) result = sum;
}
