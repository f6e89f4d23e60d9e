#include "measure/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/half.h"
#include "base/parallel.h"

namespace vkb {
namespace {

constexpr size_t kPieceLength = 1 << 14;

struct Found {
  float value;
  bool poisoned;
  bool from_guard = false;
};

Found element_at(const Storage& output, bool is_half, size_t index, uint32_t start = kPoison) {
  if (is_half) {
    const uint16_t bits = output.as<uint16_t>()[index];
    return {half_to_float(bits), bits == (start & 0xFFFF)};
  }
  const uint32_t bits = output.as<uint32_t>()[index];
  constexpr uint32_t quiet_and_number = 0x004000FF;
  return {std::bit_cast<float>(bits), bits == start, (bits & ~quiet_and_number) == guard_word(0)};
}

Reference in_buffer_order(const Layout& dst, Reference dense) {
  const size_t elements = dst.buffer_bytes() / dst.type->block_bytes;
  // A shader may write the whole word that a result's last bytes are in.
  if (dst.is_dense() && (dst.type->is_precise() || std::cmp_equal(elements, dst.elements()))) return dense;
  Reference spread(elements);
  std::ranges::fill(spread.values.as<float>(), 0.0F);
  std::ranges::fill(spread.scales.as<float>(), Reference::kNotWritten);
  for (int64_t row = 0; row < dst.rows(); ++row) {
    const int64_t at = dst.row_offset(row) / dst.type->block_bytes;
    std::copy_n(&dense.values.as<float>()[row * dst.ne[0]], dst.ne[0], &spread.values.as<float>()[at]);
    std::copy_n(&dense.scales.as<float>()[row * dst.ne[0]], dst.ne[0], &spread.scales.as<float>()[at]);
  }
  const auto position = [&](int64_t index) {
    if (index == 0 || index == dst.elements()) return index == 0 ? size_t{0} : elements;
    return static_cast<size_t>(dst.row_offset(index / dst.ne[0]) / dst.type->block_bytes + index % dst.ne[0]);
  };
  spread.parts = dense.parts;
  for (Part& part : spread.parts) {
    part.begin = position(static_cast<int64_t>(part.begin));
    part.end = position(static_cast<int64_t>(part.end));
  }
  return spread;
}

// Whether every byte of the element is still that of the word that the buffer was filled with.
bool is_as_filled(const Type& type, const Storage& output, size_t index, uint32_t start) {
  for (size_t at = index * type.block_bytes; at < (index + 1) * type.block_bytes; ++at) {
    if (output.as<uint8_t>()[at] != static_cast<uint8_t>(start >> at % 4 * 8)) return false;
  }
  return true;
}

}  // namespace

struct Judge::Tally {
  double squares = 0;
  size_t bad = 0;
  size_t first_bad = 0;

  void count(size_t index, bool is_good) {
    if (!is_good && bad++ == 0) first_bad = index;
  }
};

Judge::Judge(const Layout& dst, Reference dense, std::string name)
    : dst_(dst),
      name_(std::move(name)),
      reference_(in_buffer_order(dst, std::move(dense))),
      energies_(reference_.parts.size()) {
  for (size_t index = 0; index < reference_.parts.size(); ++index) {
    const Part& part = reference_.parts[index];
    for (size_t begin = part.begin; begin < part.end; begin += kPieceLength)
      pieces_.push_back({index, begin, std::min(begin + kPieceLength, part.end)});
  }
  const auto values = reference_.values.as<float>();
  const auto scales = reference_.scales.as<float>();
  std::vector<double> sums(pieces_.size());
  parallel_for(pieces_.size(), [&](size_t index) {
    double sum = 0;
    for (size_t i = pieces_[index].begin; i < pieces_[index].end; ++i) {
      if (scales[i] >= 0 && std::isfinite(values[i])) sum += double{values[i]} * values[i];
    }
    sums[index] = sum;
  });
  for (size_t index = 0; index < pieces_.size(); ++index) energies_[pieces_[index].part] += sums[index];
  for (size_t index = 0; index < energies_.size(); ++index)
    energies_[index] = std::max(energies_[index], reference_.parts[index].least_energy);
}

std::pair<size_t, double> Judge::worst_nmse(const std::vector<double>& squared_errors) const {
  std::vector<double> errors(energies_.size());
  for (size_t index = 0; index < pieces_.size(); ++index) errors[pieces_[index].part] += squared_errors[index];
  for (size_t part = 0; part < errors.size(); ++part)
    errors[part] = errors[part] == 0 ? 0 : errors[part] / energy(part);
  const auto worst = std::ranges::max_element(errors);
  return {worst - errors.begin(), *worst};
}

Judge::Tally Judge::tally_floats(const Piece& piece, const Storage& output, const Tolerance& tolerance,
                                 uint32_t start) const {
  const auto values = reference_.values.as<float>();
  const auto scales = reference_.scales.as<float>();
  Tally tally;
  for (size_t i = piece.begin; i < piece.end; ++i) {
    const Found got = element_at(output, dst_.type == &kF16, i, start);
    bool good = scales[i] == Reference::kNotWritten ? got.poisoned : std::isfinite(got.value);
    if (!std::isfinite(values[i])) {
      good = std::isnan(values[i]) || got.value == values[i];
    } else if (good && scales[i] >= 0) {
      const double error = double{got.value} - values[i];
      tally.squares += error * error;
      good = std::abs(error) <= tolerance.element * scales[i];
    }
    tally.count(i, good);
  }
  return tally;
}

Judge::Tally Judge::tally_precisely(const Piece& piece, const Storage& output, const Tolerance& tolerance) const {
  Tally tally;
  for (size_t i = piece.begin; i < piece.end; ++i) {
    if (std::isnan(reference_.values.as<float>()[i])) continue;
    const float scale = reference_.scales.as<float>()[i];
    const Element got = Element::at(*dst_.type, output.as<std::byte>(), i);
    const Element expected{dst_.type, reference_.precise[i]};
    if (scale == Reference::kNotSampled) {
      tally.count(i, std::isfinite(got.real()));
    } else if (dst_.type->is_integer()) {
      // With the sign bit flipped, signed numbers are in the order of unsigned ones.
      const uint64_t flip = dst_.type->kind == Type::Kind::Signed ? uint64_t{1} << 63 : 0;
      const auto [low, high] = std::minmax({got.bits ^ flip, expected.bits ^ flip});
      tally.count(i, high - low <= static_cast<uint64_t>(scale));
    } else {
      const double error = (got.real() - expected.real()) / reference_.unit;
      tally.squares += error * error;
      tally.count(i, std::abs(error) <= tolerance.element * scale);
    }
  }
  return tally;
}

std::string Judge::describe_fault(const Storage& output, size_t index, uint32_t start) const {
  constexpr const char* unwritten = "was not written, or came from memory that holds no input";
  if (dst_.type->is_precise()) {
    const bool is_unchanged = is_as_filled(*dst_.type, output, index, start);
    if (is_unchanged && dst_.type->block_bytes >= 4) return unwritten;
    return fmt::format("is {}{}, expected {}", Element::at(*dst_.type, output.as<std::byte>(), index).text(),
                       is_unchanged ? " as before the run" : "", Element{dst_.type, reference_.precise[index]}.text());
  }
  const Found got = element_at(output, dst_.type == &kF16, index, start);
  const float scale = reference_.scales.as<float>()[index];
  if (scale == Reference::kNotWritten) return fmt::format("is {}, and must not be written", got.value);
  if (got.poisoned) return unwritten;
  if (got.from_guard) return "came from memory that holds no input";
  if (scale == Reference::kNotSampled) return fmt::format("is {}", got.value);
  return fmt::format("is {}, expected {}", got.value, reference_.values.as<float>()[index]);
}

Outcome Judge::judge(const Storage& output, const Tolerance& tolerance, uint32_t start) const {
  std::vector<Tally> tallies(pieces_.size());
  parallel_for(pieces_.size(), [&](size_t index) {
    tallies[index] = dst_.type->is_precise() ? tally_precisely(pieces_[index], output, tolerance)
                                             : tally_floats(pieces_[index], output, tolerance, start);
  });

  std::vector<double> squares;
  size_t bad = 0;
  for (const Tally& tally : tallies) {
    squares.push_back(tally.squares);
    bad += tally.bad;
  }
  const auto [worst, nmse] = worst_nmse(squares);
  Outcome outcome{Status::Wrong, "", std::isfinite(nmse) ? nmse : 0};
  if (bad > 0) {
    const auto first = std::ranges::find_if(tallies, [](const Tally& tally) { return tally.bad > 0; });
    const size_t at = first->first_bad;
    outcome.reason = fmt::format("{}[{}] ({}) {}; {} of {} elements are bad", name_, at,
                                 reference_.parts[pieces_[first - tallies.begin()].part].name,
                                 describe_fault(output, at, start), bad, reference_.values.as<float>().size());
  } else if (!(nmse <= tolerance.nmse)) {
    outcome.reason = fmt::format("the NMSE ({}) is {:.2g}, above {:.2g}",
                                 name_ == "dst" ? reference_.parts[worst].name : name_, nmse, tolerance.nmse);
  } else {
    outcome.status = Status::Ok;
  }
  return outcome;
}

Reference output_values(const Layout& layout, const Storage& output, int64_t unwritten) {
  Reference result =
      values_of(*layout.type, *layout.type, gather_rows(layout, output).as<std::byte>(), layout.elements());
  std::ranges::fill(result.values.as<float>().last(unwritten), 0.0F);
  return result;
}

bool is_written(const Layout& layout, const Storage& first, const Storage& second, int64_t unwritten) {
  const Storage one = gather_rows(layout, first);
  const Storage other = gather_rows(layout, second);
  for (int64_t i = 0; i < layout.elements() - unwritten; ++i) {
    if (is_as_filled(*layout.type, one, i, kLargePositive) && is_as_filled(*layout.type, other, i, kLargeNegative))
      return false;
  }
  return true;
}

}  // namespace vkb
