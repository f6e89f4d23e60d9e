#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/half.h"
#include "base/parallel.h"
#include "ops/attention.h"
#include "ops/blocks.h"
#include "ops/row_op.h"

namespace vkb {
namespace {

const Expression& attention_scale_in_use() {
  static const Expression scale("scale != 0 ? scale : 1 / sqrt(hsk)");
  return scale;
}

// Each query gets the sum of the values under softmax(cap(scale q.k) + slope mask), with its head's sink as one more
// score; or zeros, if every key is masked. nr23[0] adjacent heads of queries share one of the cache.
Description describe_attention() {
  const std::vector<OfKeys> order{"permute[1]", "permute[2]", "permute[3]"};
  const auto cache = [&](const char* size, const char* type) {
    return Operand{
        .ne = {size, "kv", "nh", "nr23[1]"}, .type = type, .order = order, .spare_rows = "max(kv_room - kv, 0) * nh"};
  };
  const auto cache_type = [](const char* name) { return CaseKey::one_of(name, {"f16", "q8_0", "q4_0"}); };
  CaseKey mask = CaseKey::flag("mask");
  mask.fallback = int64_t{1};
  return {.name = "FLASH_ATTN_EXT",
          .keys = {{"hsk", int64_t{128}},
                   {"hsv", int64_t{128}},
                   {"nh", int64_t{32}},
                   {"nr23", IntList{1, 1}},
                   {"kv", int64_t{96}},
                   {"nb", int64_t{8}},
                   mask,
                   CaseKey::flag("sinks"),
                   {"max_bias", 0.0},
                   {"logit_softcap", 0.0},
                   CaseKey::one_of("prec", {"f32", "def"}),
                   cache_type("type_K"),
                   cache_type("type_V"),
                   CaseKey::one_of("permute", {IntList{0, 1, 2, 3}, IntList{0, 2, 1, 3}, IntList{0, 1, 3, 2}}),
                   CaseKey::extra("scale", 0.0),
                   CaseKey::extra("kv_room", int64_t{0})},
          .tensors = {{.ne = {"hsk", "nb", "nh * nr23[0]", "nr23[1]"}, .order = order},
                      cache("hsk", "type_K"),
                      cache("hsv", "type_V"),
                      {.ne = {"kv", "nb", "1", "nr23[1]"}, .type = "f16", .when = "mask"},
                      {.ne = {"nh * nr23[0]"}, .when = "sinks"},
                      {.ne = {"hsv", "nh * nr23[0]", "nb", "nr23[1]"}}},
          .sizes = {"nh", "nr23", "kv", "nb"},
          .rules = {{"hsk % 8 == 0 && hsv % 8 == 0 && max(hsk, hsv) <= 1024",
                     "hsk and hsv must be multiples of 8, up to 1024"},
                    {"max_bias == 0 || (max_bias > 0 && mask)", "max_bias must be 0, or positive with mask=1"},
                    {"logit_softcap >= 0", "logit_softcap must be 0, for none, or positive"},
                    {"kv_room == 0 || permute[3] == 3", "kv_room needs the sequences to be stored last"}},
          .variables = {{"used_scale", attention_scale_in_use()}},
          .param_keys = {"scale", "max_bias", "logit_softcap"},
          .context = "kv"};
}

// The reference of some rows that share a head of the cache, which is decoded once for them all.
class AttentionRows {
 public:
  struct Row {
    size_t token;
    size_t head;
  };

  AttentionRows(const Case& shape, const Signature& tensors, const Tensors& sources, size_t cache,
                std::span<const Row> rows)
      : shape_(shape), tensors_(tensors), sources_(sources), cache_(cache), rows_(rows) {}

  // Each row's energy is what its square comes to on average, since its sums may cancel.
  void store(Reference& result, std::span<double> energies) const {
    const std::vector<double> weights = all_weights();
    const size_t length = tensors_.dst.ne[0];
    std::vector<double> sums(rows_.size() * length);
    std::vector<double> squares(rows_.size());
    for_each_cached(CachedValues, [&](size_t key, std::span<const float> values) {
      const double energy = dot(values, values);
      for (size_t r = 0; r < rows_.size(); ++r) {
        const double weight = weights[r * keys_ + key];
        for (size_t i = 0; i < length; ++i) sums[r * length + i] += weight * values[i];
        squares[r] += weight * weight * energy;
      }
    });
    for (size_t r = 0; r < rows_.size(); ++r) {
      const size_t index = (sequence_ * tokens_ + rows_[r].token) * heads_ + rows_[r].head;
      energies[index] = squares[r];
      const double usual = std::sqrt(squares[r] / static_cast<double>(length)) + kNegligible;
      for (size_t i = 0; i < length; ++i) {
        result.values.as<float>()[index * length + i] = static_cast<float>(sums[r * length + i]);
        result.scales.as<float>()[index * length + i] = static_cast<float>(std::abs(sums[r * length + i]) + usual);
      }
    }
  }

 private:
  // In lanes, so that the compiler may use vectors.
  static double dot(std::span<const float> a, std::span<const float> b) {
    std::array<double, 8> sums{};
    for (size_t at = 0; at < a.size(); at += sums.size()) {
      for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += double{a[at + lane]} * b[at + lane];
    }
    return std::reduce(sums.begin(), sums.end());
  }

  template <class Visit>
  void for_each_cached(size_t operand, Visit visit) const {
    const Layout& layout = tensors_.sources[operand];
    const BlockFormat& format = block_format(layout.type->name);
    std::vector<float> decoded(layout.ne[0]);
    for (size_t key = 0; key < keys_; ++key) {
      format.decode_row(sources_[operand].as<uint8_t>().subspan((cache_ * keys_ + key) * layout.row_bytes()), decoded);
      visit(key, decoded);
    }
  }

  std::vector<double> all_weights() const {
    std::vector<double> scores(rows_.size() * keys_);
    for_each_cached(CachedKeys, [&](size_t key, std::span<const float> values) {
      for (size_t r = 0; r < rows_.size(); ++r) {
        const size_t query = (sequence_ * heads_ + rows_[r].head) * tokens_ + rows_[r].token;
        scores[r * keys_ + key] = dot(values, sources_[Queries].as<float>().subspan(query * values.size()));
      }
    });
    for (size_t r = 0; r < rows_.size(); ++r) weigh(rows_[r], std::span(scores).subspan(r * keys_, keys_));
    return scores;
  }

  void weigh(const Row& row, std::span<double> scores) const {
    const double scale = attention_scale(shape_);
    const double cap = shape_.real("logit_softcap");
    const double slope = alibi_slope(shape_.real("max_bias"), row.head, heads_);
    const auto mask = sources_[AttentionMask].as<uint16_t>();
    for (size_t key = 0; key < keys_; ++key) {
      scores[key] = cap == 0 ? scale * scores[key] : cap * std::tanh(scale * scores[key] / cap);
      if (!mask.empty()) scores[key] += slope * half_to_float(mask[(sequence_ * tokens_ + row.token) * keys_ + key]);
    }
    const auto sinks = sources_[AttentionSinks].as<float>();
    if (std::isinf(soft_max_in_place(scores, sinks.empty() ? -INFINITY : sinks[row.head]).peak))
      std::ranges::fill(scores, 0.0);
  }

  const Case& shape_;
  const Signature& tensors_;
  const Tensors& sources_;
  size_t cache_;  // Among those of all the sequences.
  std::span<const Row> rows_;
  size_t keys_ = tensors_.sources[CachedKeys].ne[1];
  size_t heads_ = tensors_.dst.ne[1];
  size_t tokens_ = tensors_.dst.ne[2];
  size_t sequence_ = cache_ / tensors_.sources[CachedKeys].ne[2];
};

class FlashAttention final : public Op {
 public:
  FlashAttention() : Op(describe_attention()) {}

  std::vector<InputKind> input_kinds() const override { return attention_input_kinds(); }
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_attention(shape, draw, sources);
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override {
    constexpr size_t rows_at_once = 8;
    const Signature tensors = signature(shape);
    const size_t repeats = shape.list("nr23")[0];
    const size_t cache_heads = shape.integer("nh");
    const size_t rows = repeats * shape.integer("nb");
    // Odd, and shifted from head to head, so that a sample reaches every place in a tile.
    const double affordable = coverage == Coverage::Sparse ? 0x1p28 : 0x1p31;
    const size_t spacing = coverage == Coverage::Complete
                               ? 1
                               : std::min(static_cast<size_t>(cost(shape).flops / affordable), rows / rows_at_once) | 1;
    std::vector<std::pair<size_t, std::vector<AttentionRows::Row>>> batches;
    for (size_t cache = 0; cache < cache_heads * shape.list("nr23")[1]; ++cache) {
      for (size_t row = 0; row < rows; ++row) {
        if ((row + cache) % spacing != 0 && row + 1 < rows) continue;
        if (batches.empty() || batches.back().first != cache || batches.back().second.size() == rows_at_once)
          batches.push_back({cache, {}});
        batches.back().second.push_back({row / repeats, cache % cache_heads * repeats + row % repeats});
      }
    }
    Reference result(tensors.dst.elements());
    std::ranges::fill(result.values.as<float>(), 0.0F);
    std::ranges::fill(result.scales.as<float>(), Reference::kNotSampled);
    std::vector<double> energies(tensors.dst.rows());
    parallel_for(batches.size(), [&](size_t i) {
      AttentionRows(shape, tensors, sources, batches[i].first, batches[i].second).store(result, energies);
    });

    // Each token is judged alone.
    result.parts.clear();
    const size_t heads = tensors.dst.ne[1];
    for (size_t first = 0; first < energies.size(); first += heads) {
      const auto own = std::span(energies).subspan(first, heads);
      result.parts.push_back({fmt::format("token {}", first / heads), first * tensors.dst.ne[0],
                              (first + heads) * tensors.dst.ne[0],
                              std::reduce(own.begin(), own.end(), kNegligible * kNegligible)});
    }
    return result;
  }

  Tolerance tolerance(Precision precision) const override {
    return precision == Precision::F32 ? Tolerance{1e-6, 1e-2} : Op::tolerance(precision);
  }

  Cost cost(const Case& shape) const override {
    const auto scores = static_cast<double>(signature(shape).dst.rows()) * static_cast<double>(shape.integer("kv"));
    return {tensor_bytes(shape), 2 * scores * static_cast<double>(shape.integer("hsk") + shape.integer("hsv")), true};
  }

  // Few heads, and counts of keys and tokens that leave part of a tile over.
  std::vector<Neighbour> neighbours(const Case& shape) const override {
    const int64_t keys = std::min<int64_t>(shape.integer("kv"), 1024);
    const int64_t tokens = std::min<int64_t>(shape.integer("nb"), 64);
    const Case small = shape.with("nh", std::min<int64_t>(shape.integer("nh"), 2));
    const Case ragged = small.with("nb", tokens + 2).with("nr23", IntList{shape.list("nr23")[0], 2});
    return {{ragged.with("kv", keys + 9)},
            // For kernels that take keys in fours.
            {ragged.with("kv", keys / 16 * 16 + 20), false},
            {small.with("kv", (keys + 255) / 256 * 256 + 256).with("nb", tokens), false},
            {small.with("kv", keys / 32 + 1).with("nb", tokens), false}};
  }

  std::vector<int32_t> ggml_params(const Case& shape, Precision precision) const override {
    const auto bits = [](double value) { return std::bit_cast<int32_t>(static_cast<float>(value)); };
    return {bits(attention_scale(shape)), bits(shape.real("max_bias")), bits(shape.real("logit_softcap")),
            precision == Precision::F32 && shape.word("prec") == "f32" ? kGgmlPrecisionF32 : 0};
  }
};

}  // namespace

double attention_scale(const Case& shape) { return static_cast<float>(attention_scale_in_use().real(shape.scope())); }

const Op& flash_attn_ext() {
  static const FlashAttention op;
  return op;
}

}  // namespace vkb
