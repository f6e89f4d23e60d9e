// fp16 has a narrow range, so an operand is counted in a unit before it is rounded. Units are powers of two, and so
// cost no precision.
#ifndef ACC16
#define ACC16 0  // 1 if the matrix units accumulate in fp16, HALF_SUM_LENGTH products at a time.
#endif

// The unit in which `size` is at least 2^(bits - 1) and less than 2^bits. Zero, infinity and NaN get a usable one too.
float unit_for(float size, const uint bits) {
  return uintBitsToFloat((clamp(floatBitsToUint(size) >> 23 & 0xFF, bits, 254) - (bits - 1)) << 23);
}

float inverse_of(float unit) { return uintBitsToFloat(0x7F000000u - floatBitsToUint(unit)); }

// Activations are sized by the sum of their magnitudes. That bounds every sum of products, and unlike the largest
// magnitude it leaves the most range to the neighbours of an outlier.
float size_of(vec4 quad) { return (abs(quad.x) + abs(quad.y)) + (abs(quad.z) + abs(quad.w)); }
float size_of(vec4 quads[4]) { return (size_of(quads[0]) + size_of(quads[1])) + (size_of(quads[2]) + size_of(quads[3])); }

// For the matrix units. Under fp16 sums no weight is over 21 in its row's unit, so no sum passes 21 * 2^11. Under fp32
// sums the weights use all of fp16's range, which keeps a row's small blocks beside its large ones.
const uint COLUMN_BITS = 11;
#define ROW_BITS (ACC16 != 0 ? 4 : 15)
// Of its row's unit. A row with a smaller piece gets the unit zero, which leaves it to wide_rows.comp.
#define LEAST_PIECE (1.0 / 1024.0)
// An fp16 sum of more products would be too coarse to take a small one, so it is then moved to fp32.
#define HALF_SUM_LENGTH 256
