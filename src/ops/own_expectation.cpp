#include "ops/own_expectation.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace vkb {

void require_representable(const Reference& result, const Type& type, const std::string& name) {
  const auto values = result.values.as<float>();
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const std::string element =
      fmt::format("element {} of the expected {}", bad - values.begin(), name == "dst" ? "result" : name);
  if (type.is_integer()) {
    throw input_error("{} is no whole number that {} holds; round it, or wrap it with astype(), as the kernel does",
                      element, type.name);
  }
  throw input_error("{} is {}; choose inputs on which every result is a finite float", element, *bad);
}

void leave_out_unrepresentable(Reference& result, const Type& type, std::optional<float> special) {
  // A little under each type's largest value, which a right kernel may round past.
  const float largest = &type == &kF16 ? 6e4F : 3e38F;
  for (float& value : result.values.as<float>()) {
    const bool is_passed_on = &type == &kF32 && std::isfinite(value) && value == special;
    if (!(std::abs(value) <= largest) && !is_passed_on) value = NAN;
  }
}

double set_error_scales(Reference& result, const OpDefinition::Tensor& tensor, double least_size) {
  if (tensor.type->is_integer()) {
    std::ranges::fill(result.scales.as<float>(), tensor.within);
    return 0;
  }
  const auto values = result.values.as<float>();
  double energy = 0;
  size_t count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    energy += value * value;
    ++count;
  }
  const double size = std::max(count > 0 ? std::sqrt(energy / static_cast<double>(count)) : 0,
                               std::min(least_size / result.unit, 1e30));
  std::ranges::transform(values, result.scales.as<float>().begin(), [&](float value) {
    return std::isnan(value) ? 0 : static_cast<float>(std::min(std::abs(value) + size + kNegligible, 3e38));
  });
  result.parts[0].least_energy = size * size * static_cast<double>(count);
  return size * result.unit;
}

void leave_out_ill_conditioned(Reference& result, const Reference& nearby, const Layout& layout,
                               const Tolerance& tolerance) {
  // Even an op that must be exact moves with its inputs.
  const double bound =
      layout.type->is_integer() ? 1 : std::max(std::min(std::sqrt(tolerance.nmse), tolerance.element), 1e-5);
  const size_t row_length = layout.ne[0];
  const auto values = result.values.as<float>();
  const auto scales = result.scales.as<float>();
  for (size_t begin = 0; begin < values.size(); begin += row_length) {
    bool moves = false;
    for (size_t i = begin; i < begin + row_length; ++i) {
      if (std::isnan(values[i])) continue;
      moves = moves ||
              !(std::abs(nearby.values.as<float>()[i] * (nearby.unit / result.unit) - values[i]) <= bound * scales[i]);
    }
    if (moves) std::ranges::fill(scales.subspan(begin, row_length), Reference::kNotSampled);
  }
}

}  // namespace vkb
