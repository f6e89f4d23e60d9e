// One workgroup turns what all the others left into the mean loss: with SPLIT, each segment's terms, which JOINERS
// threads join for a row; without, each workgroup's sum of losses.
#if SPLIT
layout(binding = 2) coherent buffer Partials { Terms partials[]; };
#else
layout(binding = 2) coherent buffer Partials { float partials[]; };
#endif
layout(binding = 3) writeonly buffer Result { float result; };

void write_mean() {
  float sum = 0.0;
#if SPLIT
  const uint joiner = thread_index() % JOINERS;
  for (uint done = 0; done < rows; done += WG / JOINERS) {
    const uint index = done + thread_index() / JOINERS;
    const Terms terms = team_terms(index < rows && joiner < segments ? partials[index * segments + joiner] : NO_TERMS, JOINERS);
    if (index < rows && joiner == 0) sum += loss_of(terms);
  }
#else
  for (uint index = thread_index(); index < groups; index += 4 * WG) {
    vec4 loaded;
    UNROLLED(i, 4) loaded[i] = partials[min(index + i * WG, groups - 1)];
    UNROLLED(i, 4) sum += index + i * WG < groups ? loaded[i] : 0.0;
  }
#endif
  sum = team_sum(sum, WG);
  if (thread_index() == 0) result = sum / float(rows);
}
