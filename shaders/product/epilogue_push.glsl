// The epilogue's parameters, and the push constants that they add: the last members of a product's block.
#ifndef SCALE_RESULT
#define SCALE_RESULT 0  // 1 multiplies the product by result_scale.
#endif
#ifndef ADD_TO_RESULT
#define ADD_TO_RESULT 0  // 1 then adds a dense fp32 tensor: a bias of m elements, or one of the result's shape.
#endif
#ifndef ADDEND_BINDING
#define ADDEND_BINDING 6  // That tensor's binding. No product uses 6; a pass may name its first free one instead.
#endif

#if SCALE_RESULT
  float result_scale;
#endif
#if ADD_TO_RESULT
  uint addend_length;  // In floats.
#endif
