#include "ops/op.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace vkb {

void Reference::set_row(size_t begin, std::span<const double> row) {
  double energy = 0;
  for (const double value : row) energy += value * value;
  const double rms = std::sqrt(energy / static_cast<double>(row.size()));
  for (size_t i = 0; i < row.size(); ++i) {
    values.as<float>()[begin + i] = static_cast<float>(row[i]);
    scales.as<float>()[begin + i] = static_cast<float>(std::abs(row[i]) + rms + kNegligible);
  }
}

Tolerance Op::tolerance(Precision precision) const {
  return precision == Precision::F32 ? Tolerance{} : Tolerance{5e-4, 0.1};
}

std::vector<int32_t> Op::ggml_params(const Case& shape, Precision /*precision*/) const {
  std::vector<int32_t> words;
  for (const std::string& name : description_.param_keys) {
    const Value value = name.empty() ? Value(int64_t{0}) : shape.value(name);
    if (const auto* real = std::get_if<double>(&value)) {
      words.push_back(std::bit_cast<int32_t>(static_cast<float>(*real)));
    } else if (const auto* number = std::get_if<int64_t>(&value)) {
      words.push_back(static_cast<int32_t>(*number));
    } else {
      const std::vector<Value>& only = std::ranges::find(keys(), name, &CaseKey::name)->only;
      words.push_back(static_cast<int32_t>(std::ranges::find(only, value) - only.begin()));
    }
  }
  return words;
}

double Op::tensor_bytes(const Case& shape) const {
  const Signature tensors = signature(shape);
  int64_t bytes = tensors.dst.dense_bytes();
  for (const Layout& source : tensors.sources) bytes += source.dense_bytes();
  return static_cast<double>(bytes);
}

Tensors copy_of(const Tensors& tensors) {
  Tensors copies;
  for (const Storage& tensor : tensors)
    std::ranges::copy(tensor.as<std::byte>(), copies.emplace_back(tensor.size()).as<std::byte>().begin());
  return copies;
}

Tensors make_inputs(const Op& op, const Case& shape, const Draw& draw) {
  Tensors sources;
  for (const Layout& source : op.signature(shape).sources) sources.emplace_back(source.dense_bytes());
  op.fill(shape, draw, sources);
  return sources;
}

Reference values_of(const Type& type, const Type& given, std::span<const std::byte> data, size_t elements) {
  Reference result(elements);
  if (type.is_precise()) result.precise.resize(elements);
  double largest = 0;
  for (size_t i = 0; &type == &kF64 && i < elements; ++i) {
    const double size = std::abs(Element::at(given, data, i).real());
    if (std::isfinite(size)) largest = std::max(largest, size);
  }
  if (largest > 0) result.unit = std::ldexp(1.0, std::ilogb(largest));
  for (size_t i = 0; i < elements; ++i) {
    const auto element = Element::at(given, data, i).as(type);
    result.values.as<float>()[i] = element ? static_cast<float>(element->real() / result.unit) : NAN;
    if (element && type.is_precise()) result.precise[i] = element->bits;
  }
  return result;
}

}  // namespace vkb
