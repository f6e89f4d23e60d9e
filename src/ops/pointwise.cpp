#include "ops/pointwise.h"

#include "ops/fill.h"

namespace vkb {

void Pointwise::fill(const Case& /*shape*/, const Draw& draw, Tensors& sources) const {
  const float size = draw.kind == "wide" ? 150 : draw.kind == "tiny" ? 1e-8F : draw.kind == "huge" ? 1e8F : 4;
  const bool has_zeros = draw.kind == "zero";
  for (size_t operand = 0; operand < sources.size(); ++operand) {
    fill_with(sources, operand, draw, [&](Random& random, size_t) {
      return has_zeros && random.below(2) == 0 ? 0 : random.uniform(-size, size);
    });
  }
}

Reference Pointwise::reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const {
  const Layout dst = signature(shape).dst;
  const Formula at = formula(shape, sources);
  Reference result(dst.elements());
  parallel_ranges(dst.rows(), (1 << 14) / dst.ne[0], [&](size_t begin, size_t end) {
    for (auto row = static_cast<int64_t>(begin); std::cmp_less(row, end); ++row) {
      for (Shape place{0, row % dst.ne[1], row / dst.ne[1] % dst.ne[2], row / (dst.ne[1] * dst.ne[2])};
           place[0] < dst.ne[0]; ++place[0]) {
        const auto [value, scale] = at(place);
        result.values.as<float>()[row * dst.ne[0] + place[0]] = static_cast<float>(value);
        result.scales.as<float>()[row * dst.ne[0] + place[0]] = static_cast<float>(scale + kNegligible);
      }
    }
  });
  for (const double scale : result.scales.as<float>()) result.parts[0].least_energy += scale * scale;
  return result;
}

Cost Pointwise::cost(const Case& shape) const {
  return {tensor_bytes(shape), static_cast<double>(signature(shape).dst.elements())};
}

// One keeps the rows' alignment, so that kernels with vector loads accept it.
std::vector<Neighbour> Pointwise::neighbours(const Case& shape) const {
  const std::string& key = description().sizes.front();
  const IntList& ne = shape.list(key);
  return {{shape.with(key, IntList{ne[0] + 8, 5, 3, 2})}, {shape.with(key, IntList{ne[0] + 2, 3, 1, 1}), false}};
}

}  // namespace vkb
