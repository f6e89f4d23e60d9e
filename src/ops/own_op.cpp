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
  std::set<std::string> in_extents;
  for (const auto* tensors : {&definition.sources, &definition.results}) {
    for (const OpDefinition::Tensor& tensor : *tensors) {
      (op.tensors.size() > definition.sources.size() ? op.further : op.tensors)
          .push_back({{tensor.ne.begin(), tensor.ne.end()}, std::string(tensor.type->name)});
      for (const Expression& extent : tensor.ne) in_extents.insert(extent.names().begin(), extent.names().end());
    }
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

std::vector<std::string> OpDefinition::sample_files() const {
  std::vector<std::string> names;
  for (size_t i = 0; i < sources.size(); ++i) names.push_back(fmt::format("src{}.npy", i));
  for (size_t i = 0; samples_have_results && i < results.size(); ++i) names.push_back(result_name(i) + ".npy");
  return names;
}

std::string sample_digest(const OpDefinition& op, const std::filesystem::path& folder) {
  Hasher hasher;
  for (const std::string& name : op.sample_files()) hasher.add(read_file(folder / name, host_memory_bytes() / 2));
  return hasher.hex();
}

OwnOp::OwnOp(OpDefinition definition) : Op(describe(definition)), definition_(std::move(definition)) {}

std::filesystem::path OwnOp::sample_folder(const Case& shape) const {
  for (const OpDefinition::Sample& sample : definition_.samples) {
    if (Case(name(), keys(), split_case(sample.case_text)) != shape) continue;
    if (sample_digest(definition_, sample.folder) == sample.digest) return sample.folder;
    throw input_error("the files in {} have changed since they were tuned on; run their manifest again",
                      sample.folder.string());
  }
  throw input_error("no folder of the inputs of {} is for {}", name(), shape.text());
}

std::vector<InputKind> OwnOp::input_kinds() const { return own_input_kinds(definition_); }

void OwnOp::fill(const Case& shape, const Draw& draw, Tensors& sources) const {
  if (!definition_.samples.empty()) sources = read_inputs(shape, sample_folder(shape));
  fill_own_sources(definition_, shape.scope(), draw, sources);
  if (definition_.generator) sources = ask_generator(definition_, shape, draw, sources);
}

void OwnOp::check_inputs(const Case& shape, const Tensors& sources) const {
  for (size_t i = 0; i < sources.size(); ++i) {
    const OpDefinition::Tensor& tensor = definition_.sources[i];
    if (tensor.distribution != OpDefinition::Tensor::Distribution::Below) continue;
    require_indices_below(sources, i, static_cast<int64_t>(integer_range(tensor, shape.scope()).span) + 1, "indices",
                          *tensor.type);
  }
}

Reference OwnOp::reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const {
  if (!has_reference()) throw input_error("{} has no reference, so only a device can compute it", name());
  if (!definition_.samples_have_results) return ask_reference(definition_, shape, sources);
  const std::filesystem::path folder = sample_folder(shape);
  const auto same = [](const Storage& a, const Storage& b) { return std::ranges::equal(a.as<char>(), b.as<char>()); };
  if (!std::ranges::equal(sources, read_inputs(shape, folder), same)) {
    throw input_error("the reference of {} knows only the inputs in {}", name(), folder.string());
  }
  return read_results(signature(shape), folder);
}

Reference OwnOp::expectation(const Case& shape, const Draw& draw, const Tensors& sources,
                             const Evaluate& evaluate) const {
  Reference results = evaluate(sources);
  const Draw ordinary{input_kinds().front().name, draw.seed};
  if (draw.kind == ordinary.kind) {
    std::vector<double> sizes;
    for (size_t i = 0; i < definition_.results.size(); ++i) {
      require_representable(results.result(i), *definition_.results[i].type, result_name(i));
      sizes.push_back(set_error_scales(results.result(i), definition_.results[i], 0));
    }
    ordinary_sizes_[shape.text()] = sizes;
    return results;
  }
  if (!ordinary_sizes_.contains(shape.text()))
    expectation(shape, ordinary, make_inputs(*this, shape, ordinary), evaluate);
  const auto evaluated = [&](const std::optional<Tensors>& inputs) {
    return inputs ? std::optional(evaluate(*inputs)) : std::nullopt;
  };
  const auto masked = evaluated(infinitely_masked(definition_, shape.scope(), draw, sources));
  const auto nearby = evaluated(nearby_sources(definition_, draw, sources));
  for (size_t i = 0; i < definition_.results.size(); ++i) {
    Reference& result = results.result(i);
    // Most ops overflow on the lowest float. It is asked of those for which it is a mask, as minus infinity is.
    if (masked && !std::ranges::equal(masked->result(i).values.as<float>(), result.values.as<float>()))
      std::ranges::fill(result.values.as<float>(), NAN);
    leave_out_unrepresentable(result, *definition_.results[i].type, special_value(definition_, draw));
    set_error_scales(result, definition_.results[i], ordinary_sizes_.at(shape.text())[i]);
    if (nearby)
      leave_out_ill_conditioned(result, nearby->result(i), signature(shape).result(i),
                                definition_.results[i].tolerance);
  }
  return results;
}

Tolerance OwnOp::tolerance(Precision precision) const {
  const Tolerance loose = precision == Precision::F32 ? Tolerance{0, 0} : Op::tolerance(Precision::F16);
  std::vector<Tolerance> all;
  for (const OpDefinition::Tensor& result : definition_.results)
    all.push_back({std::max(result.tolerance.nmse, loose.nmse), std::max(result.tolerance.element, loose.element)});
  return {all[0].nmse, all[0].element, {all.begin() + 1, all.end()}};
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
