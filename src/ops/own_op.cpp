#include "ops/own_op.h"

#include <set>

#include "base/files.h"
#include "base/hash.h"
#include "base/os.h"
#include "ops/indices.h"
#include "ops/own_expectation.h"
#include "ops/own_inputs.h"
#include "ops/tensor_files.h"

namespace vkb {
namespace {

Description describe(const OpDefinition& definition) {
  Description op{definition.name, definition.keys, {}, {}};
  std::vector<OpDefinition::Tensor> tensors = definition.sources;
  tensors.push_back(definition.dst);
  std::set<std::string> in_extents;
  for (const OpDefinition::Tensor& tensor : tensors) {
    op.tensors.push_back({{tensor.ne.begin(), tensor.ne.end()}, std::string(tensor.type->name)});
    for (const Expression& extent : tensor.ne) in_extents.insert(extent.names().begin(), extent.names().end());
  }
  for (const CaseKey& key : definition.keys) {
    if (std::holds_alternative<double>(key.fallback)) {
      op.scalars.push_back(key.name);
    } else if (key.only.empty() && in_extents.contains(key.name)) {
      op.sizes.push_back(key.name);
    }
  }
  for (const Expression& constraint : definition.constraints)
    op.rules.push_back({constraint, fmt::format("{} needs {}", spoken_name(op.name), constraint.text())});
  if (!definition.samples.empty()) op.is_view = "1";
  return op;
}

}  // namespace

std::string sample_digest(const std::filesystem::path& folder, size_t sources) {
  Hasher hasher;
  for (size_t i = 0; i <= sources; ++i) {
    hasher.add(read_file(folder / (i < sources ? fmt::format("src{}.npy", i) : "dst.npy"), host_memory_bytes() / 2));
  }
  return hasher.hex();
}

Reference reference_from(std::span<const double> values) {
  Reference result(values.size());
  std::ranges::transform(values, result.values.as<float>().begin(),
                         [](double value) { return static_cast<float>(value); });
  return result;
}

OwnOp::OwnOp(OpDefinition definition) : Op(describe(definition)), definition_(std::move(definition)) {}

std::filesystem::path OwnOp::sample_folder(const Case& shape) const {
  for (const OpDefinition::Sample& sample : definition_.samples) {
    if (Case(name(), keys(), split_case(sample.case_text)) != shape) continue;
    if (sample_digest(sample.folder, definition_.sources.size()) == sample.digest) return sample.folder;
    throw input_error("the files in {} have changed since they were tuned on; run their manifest again",
                      sample.folder.string());
  }
  throw input_error("no folder of the reference of {} is for {}", name(), shape.text());
}

std::vector<InputKind> OwnOp::input_kinds() const {
  if (definition_.samples.empty()) return own_input_kinds(definition_);
  return {{"given"}};
}

void OwnOp::fill(const Case& shape, const Draw& draw, Tensors& sources) const {
  if (!definition_.samples.empty()) {
    sources = read_inputs(shape, sample_folder(shape));
    return;
  }
  fill_own_sources(definition_, shape.scope(), draw, sources);
}

void OwnOp::check_inputs(const Case& shape, const Tensors& sources) const {
  for (size_t i = 0; i < sources.size(); ++i) {
    const OpDefinition::Tensor& tensor = definition_.sources[i];
    if (tensor.distribution == OpDefinition::Tensor::Distribution::Below)
      require_indices_below(sources, i, index_limit(tensor, shape.scope()), "indices");
  }
}

Reference OwnOp::reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const {
  const Signature tensors = signature(shape);
  if (definition_.command) return reference_from(run_reference_command(definition_, shape, tensors, sources));
  if (definition_.samples.empty()) throw input_error("{} has no reference, so only a device can compute it", name());
  const std::filesystem::path folder = sample_folder(shape);
  const auto same = [](const Storage& a, const Storage& b) { return std::ranges::equal(a.as<char>(), b.as<char>()); };
  if (!std::ranges::equal(sources, read_inputs(shape, folder), same)) {
    throw input_error("the reference of {} knows only the inputs in {}", name(), folder.string());
  }
  return reference_from(read_result(tensors.dst, folder / "dst.npy"));
}

Reference OwnOp::expectation(const Case& shape, const Draw& draw, const Tensors& sources,
                             const Evaluate& evaluate) const {
  Reference result = evaluate(sources);
  const Draw ordinary{input_kinds().front().name, draw.seed};
  if (draw.kind == ordinary.kind) {
    require_finite(result);
    ordinary_sizes_[shape.text()] = set_error_scales(result, 0);
    return result;
  }
  if (!ordinary_sizes_.contains(shape.text()))
    expectation(shape, ordinary, make_inputs(*this, shape, ordinary), evaluate);
  const Layout dst = signature(shape).dst;
  // Most ops overflow on the lowest float. It is asked of those for which it is a mask, as minus infinity is.
  const auto masked = infinitely_masked(definition_, shape.scope(), draw, sources);
  if (masked && !std::ranges::equal(evaluate(*masked).values.as<float>(), result.values.as<float>()))
    std::ranges::fill(result.values.as<float>(), NAN);
  leave_out_unrepresentable(result, *dst.type, special_value(definition_, draw));
  set_error_scales(result, ordinary_sizes_.at(shape.text()));
  if (const auto nearby = nearby_sources(definition_, draw, sources))
    leave_out_ill_conditioned(result, evaluate(*nearby), dst.ne[0], definition_.tolerance);
  return result;
}

Tolerance OwnOp::tolerance(Precision precision) const {
  const Tolerance& own = definition_.tolerance;
  const Tolerance loose = Op::tolerance(Precision::F16);
  return precision == Precision::F32 ? own
                                     : Tolerance{std::max(own.nmse, loose.nmse), std::max(own.element, loose.element)};
}

Cost OwnOp::cost(const Case& shape) const {
  const Scope scope = shape.scope();
  return {definition_.bytes ? definition_.bytes->real(scope) : tensor_bytes(shape), definition_.flops.real(scope)};
}

// Each size in turn, raised to the next value that the op takes; then by enough to leave the most over of a small power
// of two. The reference is slow to start, so only the first gets the hard inputs.
std::vector<Neighbour> OwnOp::neighbours(const Case& shape) const {
  constexpr int64_t longest_step = 256;
  std::vector<Neighbour> found;
  if (!definition_.samples.empty()) return found;
  for (const std::string& key : description().sizes) {
    const auto* list = std::get_if<IntList>(&shape.value(key));
    for (size_t axis = 0; axis < (list ? list->size() : 1); ++axis) {
      Value value = shape.value(key);
      int64_t& size = list ? std::get<IntList>(value)[axis] : std::get<int64_t>(value);
      const int64_t tuned = size;
      for (const int64_t least_step : {int64_t{1}, std::min<int64_t>(15, tuned - 1)}) {
        if (tuned + least_step <= size) continue;
        for (size = tuned + least_step; size <= tuned + longest_step; ++size) {
          try {
            signature(shape.with(key, value));
          } catch (const Error&) {
            continue;
          }
          found.push_back({shape.with(key, value), found.empty()});
          break;
        }
      }
    }
  }
  return found;
}

}  // namespace vkb
