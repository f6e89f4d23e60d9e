#include "worker/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/half.h"
#include "core/parallel.h"

namespace vkb {
namespace {

constexpr size_t kGrain = 1 << 16;

struct Element {
  float value;
  bool poisoned;
  bool from_guard = false;
};

Element element_at(const Storage& output, bool is_half, size_t index) {
  if (is_half) {
    const uint16_t bits = output.as<uint16_t>()[index];
    return {half_to_float(bits), bits == (kPoison & 0xFFFF)};
  }
  const uint32_t bits = output.as<uint32_t>()[index];
  constexpr uint32_t quiet_and_number = 0x004000FF;
  return {std::bit_cast<float>(bits), bits == kPoison, (bits & ~quiet_and_number) == guard_word(0)};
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
  size_t first_bad = SIZE_MAX;
  size_t misplaced = 0;  // Written where nothing should be, or the reverse.
};

// Sums in a fixed order, so that the result does not depend on the threads.
template <class Visit>
Tally tally(const Part& part, Visit visit) {
  std::vector<Tally> pieces((part.end - part.begin) / kGrain + 1);
  parallel_ranges(part.end - part.begin, kGrain, [&](size_t begin, size_t end) {
    Tally piece;
    for (size_t i = begin; i < end; ++i) visit(part.begin + i, piece);
    pieces[begin / kGrain] = piece;
  });
  return std::accumulate(pieces.begin(), pieces.end(), Tally{}, [](const Tally& a, const Tally& b) {
    return Tally{a.squares + b.squares, a.bad + b.bad, std::min(a.first_bad, b.first_bad), a.misplaced + b.misplaced};
  });
}

std::string describe_fault(const Element& got, float expected, float scale) {
  if (scale == Reference::kNotWritten) return fmt::format("is {}, and must not be written", got.value);
  if (got.poisoned) return "was not written, or came from memory that holds no input";
  if (got.from_guard) return "came from memory that holds no input";
  if (scale == Reference::kNotSampled) return fmt::format("is {}", got.value);
  return fmt::format("is {}, expected {}", got.value, expected);
}

}  // namespace

Judge::Judge(const Layout& dst, Reference dense) : dst_(dst), reference_(in_buffer_order(dst, std::move(dense))) {
  const auto values = reference_.values.as<float>();
  const auto scales = reference_.scales.as<float>();
  for (const Part& part : reference_.parts) {
    const Tally sum = tally(part, [&](size_t i, Tally& piece) {
      if (scales[i] >= 0) piece.squares += double{values[i]} * values[i];
    });
    energies_.push_back(std::max(sum.squares, part.least_energy));
  }
}

double Judge::nmse(size_t part, double squared_error) const {
  return squared_error == 0 ? 0 : squared_error / energy(part);
}

Outcome Judge::judge(const Storage& output, const Tolerance& tolerance) const {
  const auto values = reference_.values.as<float>();
  const auto scales = reference_.scales.as<float>();
  const bool is_half = dst_.type == &kF16;
  Outcome outcome;
  for (size_t index = 0; index < reference_.parts.size(); ++index) {
    const Part& part = reference_.parts[index];
    const Tally found = tally(part, [&](size_t i, Tally& piece) {
      const Element got = element_at(output, is_half, i);
      bool good = scales[i] == Reference::kNotWritten ? got.poisoned : std::isfinite(got.value);
      if (good && scales[i] >= 0) {
        const double error = double{got.value} - values[i];
        piece.squares += error * error;
        good = std::abs(error) <= tolerance.element * scales[i];
      }
      if (!good && piece.bad++ == 0) piece.first_bad = i;
      if ((got.from_guard && !got.poisoned) || got.poisoned != (scales[i] == Reference::kNotWritten)) ++piece.misplaced;
    });
    const double error = nmse(index, found.squares);
    if (std::isfinite(error)) outcome.nmse = std::max(outcome.nmse, error);
    if (found.bad > 0) {
      const size_t at = found.first_bad;
      outcome.overflows = found.misplaced == 0;
      outcome.reason = fmt::format("dst[{}] ({}) {}; {} of {} elements are bad", at, part.name,
                                   describe_fault(element_at(output, is_half, at), values[at], scales[at]), found.bad,
                                   part.end - part.begin);
    } else if (!(error <= tolerance.nmse)) {
      outcome.reason = fmt::format("the NMSE of the {} is {:.2g}, above {:.2g}", part.name, error, tolerance.nmse);
      outcome.overflows = true;
    }
    if (!outcome.reason.empty()) {
      outcome.status = Status::Wrong;
      break;
    }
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
