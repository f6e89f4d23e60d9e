#pragma once

#include "ops/op.h"

namespace vkb {

// Fills the guard of the buffer with this number; a NaN as one float and as two halves. Arithmetic passes a NaN's bits
// on, so a stray thread could write back just what was there. Hence each buffer has its own, and as a float and in its
// lower half it is a signalling NaN, which arithmetic makes a quiet one.
constexpr uint32_t guard_word(size_t number) { return 0x7F807D00 | static_cast<uint8_t>(number); }
// Fills outputs, scratch and the gaps between rows.
inline constexpr uint32_t kPoison = guard_word(255);
// What outputs and scratch start as in other runs, since a minimum or a maximum ignores NaN. Each is large as a float,
// as two halves and as an integer.
inline constexpr uint32_t kLargePositive = 0x7B7B7B7B;
inline constexpr uint32_t kLargeNegative = 0xFBFBFBFB;
// What a tensor of halves gets in place of such a word, so that every element is a signalling NaN.
constexpr uint32_t in_halves(uint32_t word) { return (word & 0xFFFF) * 0x10001; }

// Holds the bytes of an output buffer against a reference.
class Judge {
 public:
  Judge(const Layout& dst, Reference dense, std::string name = "dst");

  // In the buffer's order, with the gaps of a strided output marked as not to be written.
  const Reference& reference() const { return reference_; }
  // The parts, cut short enough for one thread or one workgroup.
  struct Piece {
    size_t part;
    size_t begin;
    size_t end;
  };
  const std::vector<Piece>& pieces() const { return pieces_; }
  // The NMSE's denominator for a part.
  double energy(size_t part) const { return energies_[part]; }
  // The worst part and its NMSE, from each piece's sum of squared errors.
  std::pair<size_t, double> worst_nmse(const std::vector<double>& squared_errors) const;

  // Ok or Wrong, with the worst part's NMSE. `start` is the word that the buffer was filled with.
  Outcome judge(const Storage& output, const Tolerance& tolerance, uint32_t start = kPoison) const;

 private:
  struct Tally;
  Tally tally_floats(const Piece& piece, const Storage& output, const Tolerance& tolerance, uint32_t start) const;
  Tally tally_precisely(const Piece& piece, const Storage& output, const Tolerance& tolerance) const;
  std::string describe_fault(const Storage& output, size_t index, uint32_t start) const;

  Layout dst_;
  std::string name_;
  Reference reference_;
  std::vector<Piece> pieces_;
  std::vector<double> energies_;
};

// An output buffer's elements in the tensor's order. The last `unwritten` become zero.
Reference output_values(const Layout& layout, const Storage& output, int64_t unwritten);
// Whether all the others were written, going by two runs whose outputs started differently.
bool is_written(const Layout& layout, const Storage& first, const Storage& second, int64_t unwritten);

}  // namespace vkb
