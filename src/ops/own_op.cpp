#include "ops/own_op.h"

#include "core/files.h"
#include "core/hash.h"
#include "core/os.h"
#include "ops/indices.h"
#include "ops/own_expectation.h"
#include "ops/own_inputs.h"
#include "ops/reference_command.h"
#include "ops/tensor_files.h"

namespace vkb {
namespace {

Scope scope_of(const Case& shape) {
  Scope scope;
  shape.add_to(scope);
  return scope;
}

Layout layout_of(const OpDefinition::Tensor& tensor, const Scope& scope) {
  Shape ne{1, 1, 1, 1};
  for (size_t axis = 0; axis < tensor.ne.size(); ++axis) {
    ne.at(axis) = tensor.ne[axis].integer(scope);
    if (ne.at(axis) < 1) tensor.ne[axis].fail(fmt::format("a dimension of {} is not positive", ne.at(axis)));
  }
  return Layout::dense(*tensor.type, ne[0], ne[1], ne[2], ne[3]);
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

Signature OwnOp::signature(const Case& shape) const {
  const Scope scope = scope_of(shape);
  for (const Expression& constraint : definition_.constraints) {
    if (!constraint.holds(scope)) throw input_error("{} needs {}", name(), constraint.text());
  }
  Signature tensors{{}, layout_of(definition_.dst, scope)};
  for (const auto& source : definition_.sources) tensors.sources.push_back(layout_of(source, scope));
  return tensors;
}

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
  fill_own_sources(definition_, scope_of(shape), draw, sources);
}

void OwnOp::check_inputs(const Case& shape, const Tensors& sources) const {
  for (size_t i = 0; i < sources.size(); ++i) {
    const OpDefinition::Tensor& tensor = definition_.sources[i];
    if (tensor.distribution == OpDefinition::Tensor::Distribution::Below)
      require_indices_below(sources, i, index_limit(tensor, scope_of(shape)), "indices");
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
  const auto masked = infinitely_masked(definition_, scope_of(shape), draw, sources);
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
  const Scope scope = scope_of(shape);
  return {definition_.bytes ? definition_.bytes->real(scope) : tensor_bytes(shape), definition_.flops.real(scope)};
}

std::vector<std::string> OwnOp::size_keys() const {
  std::vector<OpDefinition::Tensor> tensors = definition_.sources;
  tensors.push_back(definition_.dst);
  std::vector<std::string> names;
  for (const CaseKey& key : definition_.keys) {
    const auto reads_key = [&](const Expression& extent) { return std::ranges::count(extent.names(), key.name) > 0; };
    const bool counts = key.only.empty() && !std::holds_alternative<double>(key.fallback);
    if (counts &&
        std::ranges::any_of(tensors, [&](auto& tensor) { return std::ranges::any_of(tensor.ne, reads_key); })) {
      names.push_back(key.name);
    }
  }
  return names;
}

// Each size in turn, raised to the next value that the op takes; then by enough to leave the most over of a small power
// of two. The reference is slow to start, so only the first gets the hard inputs.
std::vector<Neighbour> OwnOp::neighbours(const Case& shape) const {
  constexpr int64_t longest_step = 256;
  std::vector<Neighbour> found;
  if (!definition_.samples.empty()) return found;
  for (const std::string& key : size_keys()) {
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

std::optional<Scaling> OwnOp::scaling(const Case& /*shape*/) const {
  if (!definition_.samples.empty()) return std::nullopt;
  Scaling result{size_keys()};
  const auto add = [&](const OpDefinition::Tensor& tensor) {
    Scaling::Extents& extents = result.tensors.emplace_back();
    for (const Expression& extent : tensor.ne) extents.ne.push_back(extent.text());
  };
  std::ranges::for_each(definition_.sources, add);
  add(definition_.dst);
  for (const Expression& constraint : definition_.constraints) result.rules.push_back(constraint.text());
  for (const CaseKey& key : definition_.keys) {
    if (std::holds_alternative<double>(key.fallback)) result.scalars.push_back(key.name);
  }
  return result;
}

}  // namespace vkb
