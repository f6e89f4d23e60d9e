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

struct Element {
  float value;
  bool poisoned;
  bool from_guard = false;
};

Element element_at(const Storage& output, bool is_half, size_t index, uint32_t start = kPoison) {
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
  if (dst.is_dense() && std::cmp_equal(elements, dst.elements())) return dense;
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

struct Tally {
  double squares = 0;
  size_t bad = 0;
  size_t first_bad = 0;
};

std::string describe_fault(const Element& got, float expected, float scale) {
  if (scale == Reference::kNotWritten) return fmt::format("is {}, and must not be written", got.value);
  if (got.poisoned) return "was not written, or came from memory that holds no input";
  if (got.from_guard) return "came from memory that holds no input";
  if (scale == Reference::kNotSampled) return fmt::format("is {}", got.value);
  return fmt::format("is {}, expected {}", got.value, expected);
}

}  // namespace

Judge::Judge(const Layout& dst, Reference dense)
    : dst_(dst), reference_(in_buffer_order(dst, std::move(dense))), energies_(reference_.parts.size()) {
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

Outcome Judge::judge(const Storage& output, const Tolerance& tolerance, uint32_t start) const {
  const auto values = reference_.values.as<float>();
  const auto scales = reference_.scales.as<float>();
  const bool is_half = dst_.type == &kF16;
  std::vector<Tally> tallies(pieces_.size());
  parallel_for(pieces_.size(), [&](size_t index) {
    Tally tally;
    for (size_t i = pieces_[index].begin; i < pieces_[index].end; ++i) {
      const Element got = element_at(output, is_half, i, start);
      bool good = scales[i] == Reference::kNotWritten ? got.poisoned : std::isfinite(got.value);
      if (!std::isfinite(values[i])) {
        good = std::isnan(values[i]) || got.value == values[i];
      } else if (good && scales[i] >= 0) {
        const double error = double{got.value} - values[i];
        tally.squares += error * error;
        good = std::abs(error) <= tolerance.element * scales[i];
      }
      if (!good && tally.bad++ == 0) tally.first_bad = i;
    }
    tallies[index] = tally;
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
    outcome.reason = fmt::format(
        "dst[{}] ({}) {}; {} of {} elements are bad", at, reference_.parts[pieces_[first - tallies.begin()].part].name,
        describe_fault(element_at(output, is_half, at, start), values[at], scales[at]), bad, values.size());
  } else if (!(nmse <= tolerance.nmse)) {
    outcome.reason =
        fmt::format("the NMSE ({}) is {:.2g}, above {:.2g}", reference_.parts[worst].name, nmse, tolerance.nmse);
  } else {
    outcome.status = Status::Ok;
  }
  return outcome;
}

std::optional<std::vector<float>> output_values(const Signature& signature, const Storage& output) {
  const Layout& dst = signature.dst;
  const Storage dense = gather_rows(dst, output);
  std::vector<float> values(dst.elements());
  for (size_t i = 0; i < values.size() - signature.unwritten; ++i) {
    const Element got = element_at(dense, dst.type == &kF16, i);
    if (got.poisoned) return std::nullopt;
    values[i] = got.value;
  }
  return values;
}

}  // namespace vkb
