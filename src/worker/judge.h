#pragma once

#include "ops/op.h"

namespace vkb {

// Fills outputs and scratch. A NaN as one float and as two halves, and not one that arithmetic produces.
inline constexpr uint32_t kPoison = 0x7FD57FD5;

// Fills the guard of the buffer with this number, and an input's gaps. Arithmetic passes a NaN's bits on, so a thread
// past the end could write back just what was there. Hence each buffer has its own, and it is a signalling NaN, as a
// float and in its lower half, which arithmetic makes a quiet one.
constexpr uint32_t guard_word(size_t number) { return 0x7F807D00 | static_cast<uint8_t>(number); }

// Holds the bytes of an output buffer against a reference.
class Judge {
 public:
  Judge(const Layout& dst, Reference dense);

  // In the buffer's order, with the gaps of a strided output marked as not to be written.
  const Reference& reference() const { return reference_; }
  // The NMSE's denominator for a part.
  double energy(size_t part) const { return energies_[part]; }
  double nmse(size_t part, double squared_error) const;

  // Ok or Wrong, with the worst part's NMSE. `overflows` is set where the right elements were written with wrong
  // values, the one fault that an overflow can explain.
  Outcome judge(const Storage& output, const Tolerance& tolerance) const;

 private:
  Layout dst_;
  Reference reference_;
  std::vector<double> energies_;
};

// An output buffer's elements as floats, in the tensor's order. Those that the op does not write become zero;
// if any other was not written, there is nothing.
std::optional<std::vector<float>> output_values(const Signature& signature, const Storage& output);

}  // namespace vkb
