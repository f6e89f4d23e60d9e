// How every product stores its result: result = product * result_scale + addend, as far as the parameters of
// epilogue_push.glsl ask for either.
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

layout(binding = RESULT_BINDING) writeonly buffer Result { ResultElement result[]; };

#if SCALE_RESULT
#define SCALED(product) ((product) * result_scale)
#else
#define SCALED(product) (product)
#endif

#if ADD_TO_RESULT
layout(binding = ADDEND_BINDING) readonly buffer Addend { ResultElement addend[]; };

void store_result(uint index, ResultElement product) {
  result[index] = SCALED(product) + addend[index % (addend_length / RESULT_WIDTH)];
}
#else
#define store_result(index, product) result[index] = SCALED(product)
#endif

// For a shader that holds its whole tile, transposed, in one NV2 cooperative matrix of type ResultTile.
#ifdef ResultTile
#if ADD_TO_RESULT
// A stride of zero repeats a bias across the tile.
ResultTile plus_addend(ResultTile product) {
  ResultTile added;
  coopMatLoad(added, addend, result_index(0, 0) % addend_length, addend_length == m ? 0 : m, gl_CooperativeMatrixLayoutRowMajor);
  return product + added;
}
#else
#define plus_addend(product) (product)
#endif
#define store_result_tile(product, place) coopMatStoreTensorNV(plus_addend(SCALED(product)), result, result_start & ~7u, place)
#endif
