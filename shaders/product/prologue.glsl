// What a fused product does to its one column of activations as it reads them. A norm's factor is left for the result.
#if PROLOGUE != PROLOGUE_NONE
layout(binding = FUSED_BINDING + ADDENDS) readonly buffer Multipliers { vec4 multipliers[]; };
vec4 multiplier_quad(uint index) { return multipliers[index / 4]; }
#endif

#if PROLOGUE == PROLOGUE_NORM
vec4 after_prologue(vec4 x, vec4 multiplier) { return x * multiplier; }
float norm_factor(float sum_of_squares) { return inversesqrt(sum_of_squares / float(k) + eps); }
#elif PROLOGUE == PROLOGUE_GATE
#define ELEMENT vec4
const float alpha = 0.0;
#include <gates.glsl>
vec4 after_prologue(vec4 x, vec4 multiplier) { return x * opening(x) * multiplier; }
#endif
