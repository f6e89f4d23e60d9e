// How every product stores its result: (product + addends) * factor, as far as the case has those.
#ifndef ADDENDS
#define ADDENDS 0  // Up to two tensors of the result's shape or, for experts, one with a bias for each matrix.
#endif
#ifndef FACTOR
#define FACTOR 0  // 1 multiplies each column by a number of its own.
#endif
#ifndef FUSED_BINDING
#define FUSED_BINDING (ROUTING == ROUTING_BATCH ? 3 : 4)  // The first of their bindings.
#endif
#ifndef RESULT_BINDING
#define RESULT_BINDING 2  // The result's binding.
#endif
#ifndef RESULT_WIDTH
#define RESULT_WIDTH 1  // Floats that store_result takes at once, 1 or 4. Its index counts such elements.
#endif

#if RESULT_WIDTH == 4
#define ResultElement vec4
#else
#define ResultElement float
#endif

#ifdef ONTO_RESULT
layout(binding = RESULT_BINDING) buffer Result { ResultElement result[]; };
#else
layout(binding = RESULT_BINDING) writeonly buffer Result { ResultElement result[]; };
#endif

#ifdef ONTO_RESULT
#define store_result(index, product) result[index] += product
#elif ADDENDS || FACTOR
#if RESULT_WIDTH != 1 || SPLIT_K
#error Addends and factors are for shaders that store whole sums, one at a time
#endif
#if ADDENDS > 0
layout(binding = FUSED_BINDING) readonly buffer FirstAddend { float first_addend[]; };
#endif
#if ADDENDS > 1
layout(binding = FUSED_BINDING + 1) readonly buffer SecondAddend { float second_addend[]; };
#endif
#if FACTOR
layout(binding = FUSED_BINDING + ADDENDS) readonly buffer Factors { float factors[]; };
#endif

// An addend may be the result's own buffer, so each element is stored once.
void store_result(uint index, float value) {
#if ADDENDS > 0
  value += first_addend[ROUTING == ROUTING_BATCH ? index : matrix * m + index % m];
#endif
#if ADDENDS > 1
  value += second_addend[index];
#endif
#if FACTOR
  value *= factors[index / m];
#endif
  result[index] = value;
}
#else
#define store_result(index, product) result[index] = product
#endif

// For a shader that holds its whole tile, transposed, in one NV2 cooperative matrix.
#define store_result_tile(product, place) coopMatStoreTensorNV(product, result, result_start & ~7u, place)
