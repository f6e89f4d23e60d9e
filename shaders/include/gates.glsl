// GLU's gates, on an ELEMENT. GATE_CLAMPED_SILU takes `alpha`.
#define GATE_RELU 0
#define GATE_GELU 1
#define GATE_SILU 2
#define GATE_CLAMPED_SILU 3
#define GATE_EXACT_GELU 4
#define GATE_QUICK_GELU 5
#ifndef GATE
#define GATE GATE_SILU  // By ggml's number.
#endif

// Some GPUs divide wrongly by what is near fp32's limit.
ELEMENT sigmoid(ELEMENT x) { return 1.0 / (1.0 + exp(min(-x, 80.0))); }

// The share of x that passes.
ELEMENT opening(ELEMENT x) {
#if GATE == GATE_RELU
  return step(0.0, x);
#elif GATE == GATE_GELU
  return sigmoid(1.59576912 * x * (1.0 + 0.044715 * x * x));
#elif GATE == GATE_EXACT_GELU
  // Abramowitz and Stegun's 7.1.26, which is within 1.5e-7.
  const ELEMENT t = 1.0 / (1.0 + 0.23164189 * abs(x));
  const ELEMENT tail = t * (0.127414796 + t * (-0.142248368 + t * (0.710706871 + t * (-0.726576014 + t * 0.530702715)))) * exp(-0.5 * x * x);
  return mix(tail, 1.0 - tail, step(0.0, x));
#else
  return sigmoid(x * (GATE == GATE_SILU ? 1.0 : GATE == GATE_QUICK_GELU ? 1.702 : alpha));
#endif
}
