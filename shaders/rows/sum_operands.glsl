#ifndef FLAT
#define FLAT 0  // 1 if the rows are evenly spaced, which saves the divisions.
#endif

layout(push_constant) uniform Push {
  uint row_length;
  uint rows;
  uint segment_length;
  uint segments;
  uint first;
  uint strides[3];
  uint extents[2];  // Of dimensions 1 and 2.
  uint first_result;
  float factor;
};

uint row_start(uint index) {
  if (FLAT != 0) return first + index * strides[0];
  const uint plane = index / extents[0];
  return first + index % extents[0] * strides[0] + plane % extents[1] * strides[1] + plane / extents[1] * strides[2];
}
