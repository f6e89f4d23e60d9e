#include "plan/variants.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "ops/registry.h"

namespace vkb {
namespace {

constexpr size_t kMaxDefinitionDepth = 32;
// Finding nothing legal in a larger space would take minutes.
constexpr double kMaxSearchedBlindly = 1 << 22;

std::vector<const Expression*> all_expressions(const Kernel& kernel) {
  std::vector<const Expression*> all{&kernel.precision};
  const auto add_definitions = [&](const std::vector<Definition>& definitions) {
    for (const Definition& definition : definitions) all.insert(all.end(), {&definition.value, &definition.when});
  };
  const auto add_list = [&](const std::vector<PushValue>& values) {
    for (const PushValue& value : values) all.push_back(&value.value);
  };
  const auto add_block = [&](const Values& block) {
    add_list(block.listed);
    for (const auto& [name, values] : block.named) add_list(values);
  };
  for (const auto& [name, values] : kernel.push) add_list(values);
  for (const Expression& constraint : kernel.constraints) all.push_back(&constraint);
  for (const Expression& constraint : kernel.worth_trying) all.push_back(&constraint);
  for (const Parameter& parameter : kernel.parameters) all.push_back(&parameter.when);
  add_definitions(kernel.derived);
  add_definitions(kernel.constants);
  add_definitions(kernel.scratch);
  for (const PassRecipe& pass : kernel.passes) {
    all.insert(all.end(), {&pass.when, &pass.chosen, &pass.subgroup_size});
    for (const Expression& count : pass.groups) all.push_back(&count);
    for (const Expression& length : pass.workgroup) all.push_back(&length);
    for (const Binding& binding : pass.bind) {
      all.push_back(&binding.buffer);
      for (const Expression& length : binding.size) all.push_back(&length);
      if (binding.uniform) add_block(*binding.uniform);
    }
    add_block(pass.push);
    add_definitions(pass.defines);
  }
  return all;
}

std::optional<std::string> aliasing_problem(const Kernel& kernel, const Signature& tensors) {
  const auto layout_of = [&](const std::string& name) -> const Layout& {
    std::vector<std::string> names;
    for (const Layout& source : tensors.sources) {
      if (names.emplace_back(fmt::format("src{}", names.size())) == name) return source;
    }
    throw input_error("{}: {}", kernel.origins.at(name), unknown_name("source", name, names));
  };
  for (const std::string& name : kernel.overwritten) layout_of(name);
  if (tensors.in_place && std::ranges::count(kernel.cleared, "dst") > 0) return "clears dst, and the case is in place";
  if (!tensors.dst.is_dense() && std::ranges::count(kernel.cleared, "dst") > 0) return "clears dst, which is a view";
  for (const auto& [name, result] : kernel.results_in_place()) {
    const Layout& source = layout_of(name);
    const Layout dst = named_layouts(tensors).at(result);
    if (std::tie(source.type, source.ne, source.nb, source.offset) != std::tie(dst.type, dst.ne, dst.nb, dst.offset))
      return fmt::format("works in place, and {} is not laid out as {}", name, result);
    if (tensors.in_place && name != "src0") return "the case is in place in src0";
  }
  return std::nullopt;
}

std::string explain(const Expression& constraint, const Scope& scope) {
  std::vector<std::string> values;
  for (const std::string& name : constraint.names()) values.push_back(name + "=" + to_text(*scope.find(name)));
  return fmt::format("needs {} ({})", constraint.text(), join(values, ", "));
}

}  // namespace

std::vector<std::string> unused_parameters(const Kernel& kernel) {
  std::set<std::string> used;
  for (const PassRecipe& pass : kernel.passes) used.insert(pass.words.begin(), pass.words.end());
  for (const Expression* expression : all_expressions(kernel)) {
    for (const std::string& name : expression->names()) used.insert(name);
  }
  std::vector<std::string> unused;
  for (const Parameter& parameter : kernel.parameters) {
    if (!parameter.spec_id && !used.contains(parameter.name)) unused.push_back(parameter.name);
  }
  return unused;
}

Variants::Variants(KernelPtr kernel, const Case& shape, const DeviceInfo& device, const Overrides& overrides, Use use)
    : kernel_(std::move(kernel)), shape_(shape), device_(device) {
  device.add_to(base_);
  add_case_variables(shape, base_);
  check_names(shape);

  unfit_ = aliasing_problem(*kernel_, find_op(shape.op()).signature(shape));
  Scope scope(&base_);
  for (const Expression& constraint : kernel_->constraints) constraints_.push_back(&constraint);
  const auto is_set = [&](const std::string& name) { return overrides.contains(name); };
  for (const Expression& constraint : kernel_->worth_trying) {
    if (use == Use::Searching && std::ranges::none_of(constraint.names(), is_set)) constraints_.push_back(&constraint);
  }
  for (const Expression* constraint : constraints_) {
    if (unfit_ || reads_parameters(*constraint)) continue;
    define_inputs(*constraint, scope);
    if (!constraint->holds(scope)) unfit_ = explain(*constraint, scope);
  }

  for (const Parameter& parameter : kernel_->parameters) {
    const auto replaced = overrides.find(parameter.name);
    const std::vector<Value>& values =
        dimensions_.emplace_back(replaced == overrides.end() ? parameter.values : replaced->second);
    // A default may count on the constraints.
    const auto fallback = unfit_ ? values.end() : std::ranges::find(values, default_of(parameter));
    if (!unfit_ && fallback == values.end() && replaced == overrides.end()) {
      parameter.fallback.fail(fmt::format("the default of {} is not one of its values", parameter.name));
    }
    default_point_.push_back(fallback == values.end() ? 0 : static_cast<uint32_t>(fallback - values.begin()));
    // Otherwise most of the points that a search draws would stand for nothing.
    const auto is_of_device = [](const std::string& name) { return name.starts_with("device."); };
    if (std::ranges::all_of(parameter.when.names(), is_of_device) && !parameter.when.holds(base_))
      dimensions_.back() = {Value(values.at(std::exchange(default_point_.back(), 0)))};
  }
  if (unfit_ || combinations() <= kMaxSearchedBlindly) return;
  if (const auto reason = rejection(default_config())) {
    unfit_ = fmt::format("{:.2g} combinations are too many to search without a legal default, and that {}",
                         combinations(), *reason);
  }
}

// A misspelt name in a branch that this case never takes is still an error.
void Variants::check_names(const Case& shape) const {
  Scope known(&base_);
  const auto declare = [&](const std::string& name, const Expression& near) {
    // A key that an op has gained may be a name in a manifest from before.
    const auto is_gained = [&](const CaseKey& key) { return key.extension && key.name == name; };
    if (base_.find(name) && std::ranges::none_of(find_op(shape.op()).keys(), is_gained))
      near.fail(fmt::format("{} is already a variable of {}", name, shape.op()));
    known.set(name, int64_t{0});
  };
  for (const Parameter& parameter : kernel_->parameters) declare(parameter.name, parameter.fallback);
  for (const Definition& definition : kernel_->derived) declare(definition.name, definition.value);
  for (const Definition& definition : kernel_->constants) declare(definition.name, definition.value);
  for (const Expression* expression : all_expressions(*kernel_)) {
    for (const std::string& name : expression->names()) {
      if (!known.find(name)) expression->fail(unknown_name("name", name, known.names()));
    }
  }
}

const Definition* Variants::find_definition(const std::string& name) const {
  for (const auto* definitions : {&kernel_->derived, &kernel_->constants}) {
    const auto found = std::ranges::find(*definitions, name, &Definition::name);
    if (found != definitions->end()) return &*found;
  }
  return nullptr;
}

// On demand, so that an earlier constraint can guard a derived value against division by zero.
void Variants::define_inputs(const Expression& expression, Scope& scope, size_t depth) const {
  if (depth > kMaxDefinitionDepth)
    expression.fail(
        fmt::format("it is defined in terms of itself, or more than {} definitions deep", kMaxDefinitionDepth));
  for (const std::string& name : expression.names()) {
    const Definition* definition = scope.find(name) ? nullptr : find_definition(name);
    if (!definition) continue;
    define_inputs(definition->value, scope, depth + 1);
    scope.set(name, definition->value.evaluate(scope));
  }
}

bool Variants::reads_parameters(const Expression& expression) const {
  std::vector<const Expression*> pending{&expression};
  for (std::set<const Definition*> seen; !pending.empty();) {
    const Expression& next = *pending.back();
    pending.pop_back();
    for (const std::string& name : next.names()) {
      const Definition* definition = find_definition(name);
      if (!definition && !base_.find(name)) return true;
      if (definition && seen.insert(definition).second) pending.push_back(&definition->value);
    }
  }
  return false;
}

Value Variants::default_of(const Parameter& parameter) const {
  Scope scope(&base_);
  define_inputs(parameter.fallback, scope);
  const bool is_word = std::holds_alternative<std::string>(parameter.values.front());
  return is_word ? parameter.fallback.evaluate(scope) : parameter.fallback.integer(scope);
}

Scope Variants::parameter_scope(const Config& config) const {
  Scope scope(&base_);
  for (const Parameter& parameter : kernel_->parameters) {
    const auto given = config.find(parameter.name);
    scope.set(parameter.name, given == config.end() ? default_of(parameter) : given->second);
  }
  return scope;
}

double Variants::combinations() const {
  double count = 1;
  for (const std::vector<Value>& values : dimensions_) count *= static_cast<double>(values.size());
  return count;
}

std::optional<Config> Variants::config_at(const std::vector<uint32_t>& point) const {
  Config config;
  Scope scope(&base_);
  for (size_t i = 0; i < point.size(); ++i) scope.set(kernel_->parameters[i].name, dimensions_[i][point[i]]);
  for (size_t i = 0; i < point.size(); ++i) {
    const Parameter& parameter = kernel_->parameters[i];
    define_inputs(parameter.when, scope);
    if (parameter.when.holds(scope)) {
      config[parameter.name] = dimensions_[i][point[i]];
    } else if (point[i] != default_point_[i]) {
      return std::nullopt;
    }
  }
  return config;
}

std::optional<std::vector<uint32_t>> Variants::point_of(const Config& config) const {
  std::vector<uint32_t> point = default_point_;
  for (size_t i = 0; i < point.size(); ++i) {
    const auto given = config.find(kernel_->parameters[i].name);
    if (given == config.end()) continue;
    const auto value = std::ranges::find(dimensions_[i], given->second);
    if (value == dimensions_[i].end()) return std::nullopt;
    point[i] = static_cast<uint32_t>(value - dimensions_[i].begin());
  }
  if (config_at(point) != config) return std::nullopt;
  return point;
}

void Variants::for_each(const std::function<void(const Config&)>& visit) const {
  std::vector<uint32_t> point(dimensions_.size());
  while (true) {
    if (const auto config = config_at(point)) visit(*config);
    size_t axis = point.size();
    while (axis > 0 && ++point[axis - 1] == dimensions_[axis - 1].size()) point[--axis] = 0;
    if (axis == 0) return;
  }
}

std::optional<std::string> Variants::rejection(const Config& config) const {
  if (unfit_) return unfit_;
  Scope scope = parameter_scope(config);
  for (const Expression* constraint : constraints_) {
    define_inputs(*constraint, scope);
    if (!constraint->holds(scope)) return explain(*constraint, scope);
  }
  return std::nullopt;
}

Precision Variants::precision(const Config& config) const {
  Scope scope = parameter_scope(config);
  define_inputs(kernel_->precision, scope);
  const std::string name = to_text(kernel_->precision.evaluate(scope));
  if (name != "f32" && name != "f16" && name != "i8")
    kernel_->precision.fail("the precision must be 'f32', 'f16' or 'i8'");
  return parse_precision(name);
}

bool Variants::may_offer(Precision wanted) const {
  return !unfit_ && (reads_parameters(kernel_->precision) || precision({}) == wanted);
}

Config Variants::default_config() const {
  // Changes ever more parameters at random, which also ends in a space too large to list.
  constexpr size_t tries_per_distance = 500;
  Random random(0);
  for (size_t attempt = 0; !unfit_ && attempt <= tries_per_distance * 2 * dimensions_.size(); ++attempt) {
    std::vector<uint32_t> point = default_point_;
    for (size_t changed = 0; changed * tries_per_distance < attempt; ++changed) {
      const size_t axis = random.below(point.size());
      point[axis] = static_cast<uint32_t>(random.below(dimensions_[axis].size()));
    }
    if (const auto config = config_at(point); config && !rejection(*config)) return *config;
  }
  return config_at(default_point_).value_or(Config{});
}

Scope Variants::scope_for(const Config& config) const {
  Scope scope = parameter_scope(config);
  for (const auto* definitions : {&kernel_->derived, &kernel_->constants}) {
    for (const Definition& definition : *definitions) {
      define_inputs(definition.value, scope);
      scope.set(definition.name, definition.value.evaluate(scope));
    }
  }
  return scope;
}

}  // namespace vkb
