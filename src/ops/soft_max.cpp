#include "base/error.h"
#include "base/half.h"
#include "ops/fill.h"
#include "ops/row_op.h"

namespace vkb {
namespace {

enum SoftMaxOperand : uint8_t { Logits, Mask, Sinks };

// Finite within a window that moves with the row and is never empty, as under a causal or sliding-window mask.
float mask_value(Random& random, size_t index, size_t length, bool windowed) {
  const float value = random.uniform(-1, 1);
  if (!windowed) return value;
  Random of_row(index / length);
  const size_t last = of_row.below(length);
  const size_t first = of_row.below(2) * of_row.below(last + 1);
  return index % length >= first && index % length <= last ? value : -INFINITY;
}

// Operands x, an optional mask and optional sinks. Each row is softmax(scale x + slope mask), with its head's sink as
// one more logit.
Description describe_soft_max() {
  const Operand logits = row_operand({"ne[0]", "ne[1]", "ne[2] * nr23[0]", "ne[3] * nr23[1]"});
  Description op = describe_rows("SOFT_MAX",
                                 {logits,
                                  {.ne = row_operand().ne, .type = "m_prec", .when = "mask"},
                                  {.ne = {logits.ne[2]}, .when = "sinks"},
                                  logits},
                                 {CaseKey::flag("mask"),
                                  CaseKey::flag("sinks"),
                                  CaseKey::one_of("m_prec", {"f32", "f16"}),
                                  {"nr23", IntList{1, 1}},
                                  {"scale", 1.0},
                                  {"max_bias", 0.0},
                                  CaseKey::flag("inplace")});
  op.sizes.emplace_back("nr23");
  op.scalars = {"scale"};
  op.rules = {{"max_bias == 0 || (max_bias > 0 && mask)", "max_bias must be 0, or positive with mask=1"}};
  op.in_place = "inplace";
  op.param_keys = {"scale", "max_bias"};
  return op;
}

class SoftMax final : public RowOp {
 public:
  SoftMax() : RowOp(describe_soft_max()) {}

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    // Where there is a mask, that does the hiding.
    const bool half_mask = shape.word("m_prec") == "f16";
    std::optional<float> masking = shape.integer("mask") != 0 ? masking_value(draw) : std::nullopt;
    fill_logits(shape, {masking ? "uniform" : draw.kind, draw.seed}, sources, Logits);
    if (masking && half_mask && draw.kind == "lowest") {
      masking = -65504;
      // Beside that, fp32 has too few digits left for them.
      scale_all(sources[Logits], 0);
    }
    // The kinds speak of the scaled logits. Far larger ones would lose more in fp32 than any kernel can help.
    if (const auto scale = static_cast<float>(std::abs(shape.real("scale"))); scale > 1)
      scale_all(sources[Logits], (draw.kind == "lowest" ? 0.5F : 1) / scale);
    // Some sinks far above every logit, and some far below.
    const float centre = centre_of(draw);
    fill_uniform(sources, Sinks, draw, draw.kind == "wide" ? -110 : centre - 1,
                 draw.kind == "wide" ? 110 : centre + 12);

    const bool windowed = draw.kind == "wide" || centre != 0;
    // A huge logit would swallow what is added to it in fp32, and not in the reference.
    const float size = draw.kind == "huge" ? 0 : 1;
    const auto value = [&, length = row_length(shape)](Random& random, size_t i) {
      if (masking && is_special_place(i / length, i % length, length)) return *masking;
      return size * mask_value(random, i, length, windowed);
    };
    if (half_mask) {
      fill_with<uint16_t>(sources, Mask, draw,
                          [&](Random& random, size_t i) { return float_to_half(value(random, i)); });
    } else {
      fill_with(sources, Mask, draw, value);
    }
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const Signature tensors = signature(shape);
    const Shape& ne = tensors.dst.ne;
    const Layout& mask = tensors.sources[Mask];
    const size_t length = ne[0];
    const double scale = static_cast<float>(shape.real("scale"));
    Reference result(tensors.dst.elements());
    for_each_row(tensors.dst.rows(), length, [&](size_t row, std::span<double> z) {
      const size_t head = row / ne[1] % ne[2];
      for (size_t i = 0; i < length; ++i) {
        z[i] = scale * sources[Logits].as<float>()[row * length + i];
        // ggml scales in fp32.
        if (z[i] < std::numeric_limits<float>::lowest()) z[i] = -std::numeric_limits<double>::infinity();
      }
      if (!mask.absent()) {
        const size_t at =
            ((row / (ne[1] * ne[2]) % mask.ne[3] * mask.ne[2] + head % mask.ne[2]) * ne[1] + row % ne[1]) * length;
        const double weight = alibi_slope(shape.real("max_bias"), head, ne[2]);
        for (size_t i = 0; i < length; ++i) {
          z[i] += weight * (mask.type == &kF16 ? half_to_float(sources[Mask].as<uint16_t>()[at + i])
                                               : sources[Mask].as<float>()[at + i]);
        }
      }
      soft_max_in_place(z, tensors.sources[Sinks].absent() ? -INFINITY : sources[Sinks].as<float>()[head]);
      for (size_t i = 0; i < length; ++i) {
        result.values.as<float>()[row * length + i] = static_cast<float>(z[i]);
        result.scales.as<float>()[row * length + i] = static_cast<float>(z[i] + kNegligible);
      }
    });
    result.parts[0].least_energy = kNegligible * kNegligible;
    return result;
  }

  Tolerance tolerance(Precision precision) const override {
    return precision == Precision::F32 ? Tolerance{1e-6, 3e-4} : Op::tolerance(precision);
  }
  Cost cost(const Case& shape) const override {
    return {tensor_bytes(shape), 5.0 * static_cast<double>(signature(shape).dst.elements())};
  }
};

}  // namespace

const Op& soft_max() {
  static const SoftMax op;
  return op;
}

}  // namespace vkb
