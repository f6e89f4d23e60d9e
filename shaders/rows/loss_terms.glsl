// A row's cross entropy from one reading of it. Everything is kept relative to the largest logit so far, so that a
// large common offset cancels before it is multiplied by anything.
DEFINE_TEAM_REDUCE(team_sum3, vec3, ADD, sum3_slots)

// x: the largest logit. y: the sum of exp(logit - x). z: the sum of the labels. w: the sum of label * (x - logit).
#define Terms vec4
#define NO_TERMS Terms(LOWEST, 0.0, 0.0, 0.0)

Terms raised_to(Terms terms, float peak) {
  // Never infinite, since the labels may add up to zero.
  const float gap = min(peak - terms.x, -LOWEST);
  return Terms(peak, terms.y * exp(-gap), terms.z, fma(terms.z, gap, terms.w));
}

Terms team_terms(Terms terms, const uint width) {
  const float peak = team_max(terms.x, width);
  return Terms(peak, team_sum3(raised_to(terms, peak).yzw, width));
}

// A row's share of the mean, since the sum of whole losses may overflow. The sum of exponentials is at least one, but
// for a row that is masked throughout.
float loss_of(Terms terms) { return (terms.z * log(terms.y == 0.0 ? 1.0 : terms.y) + terms.w) / float(rows); }
