// ALiBi's weight of the mask.
float alibi_slope(float max_bias, uint head, uint heads) {
  const uint whole = 1u << findMSB(heads);
  return exp2(-max_bias * (head < whole ? float(head + 1) : float(head - whole) + 0.5) / float(whole));
}
