#include "plan/planner.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "ops/registry.h"
#include "plan/connection.h"
#include "plan/pruning.h"
#include "plan/spirv_patches.h"
#include "plan/translation.h"

namespace vkb {
namespace {

using lookup::Operator;

// Ends the planning of one variant.
struct Refusal : std::runtime_error {
  Refusal(Status why, const std::string& reason) : std::runtime_error(reason), status(why) {}
  Status status;
};

uint32_t source_index(const std::string& name) {
  return static_cast<uint32_t>(parse_integer(name.substr(3)).value_or(0));
}

uint32_t as_word(const Term& number) { return static_cast<uint32_t>(std::get<int64_t>(number.value)); }

// Such a constant cannot vary within a recipe, whose demands on the device are fixed.
bool shapes_workgroup(Program program, uint32_t id, const Reflection& shader) {
  const uint32_t present = program.constants.at(id);
  for (const uint32_t other : {present + 1, present * 8 + 1, present / 8}) {
    program.constants[id] = other;
    try {
      const Reflection changed = reflect(program);
      if (changed.workgroup != shader.workgroup || changed.shared_bytes != shader.shared_bytes) return true;
    } catch (const Error&) {
      return true;
    }
  }
  return false;
}

// Works on terms: their values make the plan at this shape, and their steps the recipe for others. What the plan takes
// as given, such as a shader's defines, is pinned.
class Planner {
 public:
  Planner(const Variants& variants, const Config& config, Compiler& compiler, const FreeKeys* free_keys)
      : variants_(variants),
        kernel_(variants.kernel()),
        config_(config),
        device_(variants.device()),
        compiler_(compiler),
        names_(builder_, variants, config, free_keys),
        tensors_(find_op(kernel_.op).signature(variants.shape())) {
    plan_.precision = variants.precision(config);
    plan_.in_place = tensors_.in_place ? "src0" : kernel_.in_place;
    plan_.updated = kernel_.updated;
    plan_.overwritten = kernel_.overwritten;
    plan_.overwritten.erase(plan_.in_place);
    for (const Parameter& parameter : kernel_.parameters) offer(parameter.name, parameter.spec_id);
    for (const Definition& constant : kernel_.constants) offer(constant.name, constant.spec_id);
  }

  Plan& plan() {
    for (const Expression& constraint : kernel_.constraints) builder_.require(names_.of(constraint));
    builder_.pin(names_.of(kernel_.precision));
    for (const PassRecipe* source : chosen_passes(kernel_, [&](const Expression& test) { return holds(test); }))
      add_pass(*source);
    if (plan_.passes.empty()) throw Refusal(Status::Skipped, "no pass applies");
    if (std::ranges::all_of(kernel_.passes, [&](auto& source) { return source.when.holds(scope()); }))
      require_all_constants_used();
    if (!is_bound("dst") || (declares_result_ && !writes_result_)) {
      throw Refusal(
          Status::CompileError,
          kernel_.passes.back().origin + ": no pass binds dst where its shader may write; check the order of 'bind'");
    }
    for (size_t i = 1; i < tensors_.result_count(); ++i) {
      if (!is_bound(result_name(i)))
        throw Refusal(Status::CompileError,
                      fmt::format("{}: no pass binds {}", kernel_.passes.back().origin, result_name(i)));
    }
    for (const Definition& scratch : kernel_.scratch) {
      if (!is_bound(scratch.name)) continue;
      const Term most = builder_.apply(Operator::Subtract, names_.of("device.max_buffer_bytes"), {int64_t{3}});
      const Term& bytes = scratch_[scratch.name] = builder_.in_whole_words(whole(scratch.value, 0, most));
      plan_.scratch[scratch.name] = as_word(bytes);
      if (kernel_.zeroed.contains(scratch.name)) plan_.zeroed.insert(scratch.name);
    }
    return plan_;
  }

  // After plan(). Its passes have no modules yet.
  lookup::Recipe recipe() {
    lookup::Recipe recipe;
    recipe.kernel = kernel_.name;
    recipe.config = to_text(config_);
    recipe.variant = variant_digest(kernel_.source_hash, config_);
    recipe.precision = lookup_class(plan_.precision);
    recipe.weakly_verified = !kernel_.has_reference;
    if (!plan_.in_place.empty()) recipe.in_place = static_cast<int32_t>(source_index(plan_.in_place));
    for (const std::string& source : plan_.overwritten) recipe.overwritten |= 1U << source_index(source);
    for (const auto& [source, result] : plan_.updated) recipe.overwritten |= 1U << source_index(source);
    recipe.changes_inputs = recipe.overwritten != 0 || (recipe.in_place >= 0 && !tensors_.in_place);
    recipe.total_bytes = builder_.step_of(names_.total_bytes());
    recipe.tensors = steps_of(names_.tensor_bytes());
    // An engine finds such a result in its source.
    for (const auto& [source, result] : plan_.updated)
      recipe.tensors.at(slot_of_further(result)) = builder_.step_of({int64_t{0}});
    if (recipe.tensors.size() > VKBENCH_MAX_SOURCES + 1)
      recipe.tensors.erase(recipe.tensors.begin() + VKBENCH_MAX_SOURCES, recipe.tensors.end() - 1);

    constexpr int64_t vulkan_1_2 = 1 << 22 | 2 << 12;
    demand("api_version", std::min(vulkan_1_2, device_.property("api_version")));
    for (const auto& [property, least] : demands_)
      builder_.require(builder_.apply(Operator::LessOrEqual, {least}, names_.of("device." + property)));
    Json details{
        {"config", config_}, {"source_hash", kernel_.source_hash}, {"requires", demands_}, {"scratch", Json::array()}};
    for (const auto& [name, bytes] : scratch_) {
      if (plan_.zeroed.contains(name)) recipe.zeroed |= 1U << recipe.scratch.size() % 32;
      recipe.scratch.push_back(builder_.step_of(bytes));
      details["scratch"].push_back(name);
    }
    for (size_t i = 0; i < plan_.passes.size(); ++i) {
      const Pass& pass = plan_.passes[i];
      recipe.passes.push_back(formula_of(pass, terms_[i]));
      recipe.forms.push_back({pass.program.push_bytes, pass.program.forms});
      details["passes"].push_back({{"shader", pass.shader}, {"defines", pass.defines}, {"bind", pass.bindings}});
    }
    if (std::ranges::all_of(recipe.forms, [](const lookup::PassForms& pass) { return pass.forms.empty(); }))
      recipe.forms.clear();
    recipe.details = to_json_text(details);
    builder_.finish(recipe);
    return recipe;
  }

 private:
  struct PassTerms {
    std::vector<Term> constants;
    std::vector<Term> push;
    std::vector<Term> groups;
  };

  const Scope& scope() const { return names_.concrete(); }

  bool holds(const Expression& test) {
    const bool result = test.holds(scope());
    builder_.pin(builder_.apply(Operator::Equal, names_.of(test)));
    return result;
  }

  Value pinned(const Expression& expression) {
    expression.evaluate(scope());
    return builder_.pin(names_.of(expression));
  }

  Term within(const Term& number, int64_t least, const Term& most) {
    builder_.require(builder_.apply(Operator::Between, number, {least}, most));
    return number;
  }

  Term whole(const Expression& source, int64_t least, const Term& most) {
    const int64_t value = source.integer(scope());
    if (const int64_t limit = std::get<int64_t>(most.value); value < least || value > limit)
      throw Refusal(Status::Skipped, fmt::format("{} is {}, outside {} to {}", source.text(), value, least, limit));
    return within(names_.of(source), least, most);
  }

  Term push_word(const PushValue& push) {
    if (push.kind == PushValue::Kind::F32) {
      push.value.real(scope());
      return builder_.float_bits(names_.of(push.value));
    }
    const bool is_signed = push.kind == PushValue::Kind::I32;
    return whole(push.value, is_signed ? INT32_MIN : 0, {int64_t{is_signed ? INT32_MAX : UINT32_MAX}});
  }

  std::vector<Term> group_counts(const PassRecipe& source) {
    std::vector<Term> counts;
    for (const Expression& count : source.groups) counts.push_back(whole(count, 1, {int64_t{UINT32_MAX}}));
    if (counts.size() > 1) return counts;
    const Term rows = builder_.apply(Operator::CeilDivide, counts[0], names_.of("device.max_groups_x"));
    return {builder_.apply(Operator::CeilDivide, counts[0], rows), rows, {int64_t{1}}};
  }

  void offer(const std::string& name, std::optional<uint32_t> spec_id) {
    if (!spec_id) {
      define_names_.push_back(name);
      return;
    }
    const Value& value = *scope().find(name);
    const auto* integer = std::get_if<int64_t>(&value);
    if (!std::holds_alternative<double>(value) && (!integer || *integer < INT32_MIN || *integer > UINT32_MAX))
      throw Refusal(Status::CompileError, fmt::format("{}={} is no 32-bit number", name, to_text(value)));
    constant_names_[*spec_id] = name;
    constant_words_[*spec_id] = integer ? static_cast<uint32_t>(*integer) : as_word(builder_.float_bits({value}));
  }

  void add_pass(const PassRecipe& source) {
    if (!source.missing.empty()) throw Refusal(Status::Skipped, source.missing);
    PassTerms terms{{}, {}, group_counts(source)};
    // A misspelt buffer is a fault of the manifest, and not of this variant.
    for (const Binding& binding : source.bind)
      require_buffer(variants_, binding.buffer, to_text(pinned(binding.buffer)));
    Pass pass{source.shader, {}, {}, {}, {}, defines_of(source)};
    const Compiled& compiled = compiler_.compile({&kernel_.sources, source.shader, source.source_hash, pass.defines,
                                                  source.optimize, source.vulkan13, source.entry, &source});
    if (!compiled.outcome.ok()) throw Refusal(compiled.outcome.status, compiled.outcome.reason);
    const uint32_t subgroup = as_word({builder_.pin(whole(source.subgroup_size, 0, {int64_t{UINT32_MAX}}))});
    pass.program = {compiled.spirv, source.entry, constant_words_, subgroup, 0, 0, source.robust};

    std::array<uint32_t, 3> workgroup{};
    for (size_t axis = 0; axis < source.workgroup.size(); ++axis)
      workgroup.at(axis) = as_word({builder_.pin(whole(source.workgroup[axis], 1, {int64_t{UINT32_MAX}}))});

    Reflection shader;
    Connection connection;
    try {
      if (!source.workgroup.empty()) resize_workgroup(pass.program, workgroup);
      shader = reflect(pass.program);
      connection = connect(variants_, plan_.passes, source, pass.program, shader,
                           [&](const Expression& form) { return pinned(form); });
    } catch (const Error& error) {
      const std::string cause = error.what();
      const bool has_place = cause.find(".toml:") < cause.find(": ");
      throw Refusal(Status::CompileError,
                    has_place ? cause : kernel_.sources.display_path(source.shader) + ": " + cause);
    }
    for (const PushValue& value : connection.words)
      pass.push.push_back(as_word(terms.push.emplace_back(push_word(value))));
    for (size_t axis = 0; source.counts_threads && axis < 3; ++axis) {
      const auto length = static_cast<int64_t>(std::max<uint64_t>(shader.workgroup.at(axis), 1));
      terms.groups[axis] = builder_.apply(Operator::CeilDivide, terms.groups[axis], {length});
    }
    std::ranges::transform(terms.groups, pass.groups.begin(), as_word);
    pass.bindings = connection.bindings;
    pass.program.binding_count = static_cast<uint32_t>(pass.bindings.size());
    pass.program.push_bytes = connection.push_bytes;
    pass.program.asks_lengths = shader.asks_lengths;
    take_forms(source, connection.forms, pass, terms);
    check_access(source, pass, shader);
    terms.constants = constants_of(pass.program, shader);
    hold_to_device(pass, shader, terms);
    used_ids_.merge(shader.spec_ids);
    plan_.passes.push_back(std::move(pass));
    terms_.push_back(std::move(terms));
  }

  // Marks what is cleared, and holds each buffer to one form throughout.
  void take_forms(const PassRecipe& source, std::vector<vkbench_form> forms, Pass& pass, const PassTerms& terms) {
    for (size_t i = 0; i < forms.size(); ++i) {
      const std::string& name = pass.bindings[i];
      std::vector<Term> image;
      if (forms[i].words == VKBENCH_EXTENT) {
        image.assign(terms.push.begin() + forms[i].first_word, terms.push.begin() + forms[i].first_word + 3);
        image.insert(image.end(), {{int64_t{forms[i].format}}, {int64_t{forms[i].view_type}}});
      }
      const auto [first, is_new] = images_.try_emplace(as_result(name), image);
      if (is_new && std::ranges::count(kernel_.cleared, name) > 0) forms[i].cleared = 1;
      if (!std::ranges::equal(image, first->second, {}, &Term::value, &Term::value)) {
        throw Refusal(Status::CompileError,
                      fmt::format("{}: {} must be the same image wherever it is bound, or a buffer throughout",
                                  source.origin, name));
      }
      for (size_t j = 0; j < image.size(); ++j)
        builder_.require(builder_.apply(Operator::Equal, image[j], first->second[j]));
    }
    if (std::ranges::count(forms, kPlainForm) != std::ssize(forms)) pass.program.forms = std::move(forms);
  }

  void demand(const std::string& property, int64_t least) { demands_[property] = std::max(demands_[property], least); }

  void hold_to_device(const Pass& pass, const Reflection& shader, const PassTerms& terms) {
    if (const auto limit = exceeded_limit(pass, shader, device_)) throw Refusal(Status::Skipped, *limit);
    for (const auto& [property, least] : device_demands(pass, shader)) demand(property, static_cast<int64_t>(least));
    for (size_t axis = 0; axis < 3; ++axis)
      within(terms.groups[axis], 1, names_.of(std::string("device.max_groups_") + "xyz"[axis]));
    if (pass.program.subgroup_size == 0) return;
    const Term least = names_.of("device.min_subgroup_size");
    const Term most = names_.of("device.max_subgroup_size");
    builder_.require(builder_.apply(Operator::Between, {int64_t{pass.program.subgroup_size}}, least, most));
    builder_.require(builder_.apply(Operator::Or, builder_.apply(Operator::Equal, least, most),
                                    names_.of("device.subgroup_size_control")));
  }

  // Buffers in the wrong order mostly show as an input where the shader can only write.
  void check_access(const PassRecipe& source, const Pass& pass, const Reflection& shader) {
    for (const Reflection::Resource& resource : shader.resources) {
      const std::string& name = pass.bindings.at(resource.binding);
      if (name.empty()) continue;
      const bool is_result = name == "dst" || name == plan_.in_place;
      declares_result_ = declares_result_ || is_result;
      writes_result_ = writes_result_ || (is_result && resource.writable);
      if (resource.readable || !as_result(name).starts_with("src") || kernel_.overwritten.contains(name)) continue;
      throw Refusal(Status::CompileError, fmt::format("{}: binding {} is writeonly, and 'bind' gives it the input {}",
                                                      source.origin, resource.binding, name));
    }
  }

  // Leaves the program those that its shader has, each in the shader's type: the bits of a whole number would reach a
  // float constant as next to zero.
  std::vector<Term> constants_of(Program& program, const Reflection& shader) {
    std::erase_if(program.constants, [&](const auto& entry) { return !shader.spec_ids.contains(entry.first); });
    std::vector<Term> words;
    for (auto& [id, bits] : program.constants) {
      Term constant = names_.of(constant_names_.at(id));
      const bool wants_float = shader.float_spec_ids.contains(id);
      if (shader.wide_spec_ids.contains(id) || (std::holds_alternative<double>(constant.value) && !wants_float)) {
        throw Refusal(
            Status::CompileError,
            fmt::format("{}={} does not fit the type of the shader's constant {}; only 32-bit ones can be set",
                        constant_names_.at(id), to_text(constant.value), id));
      }
      // One that is no plain size, such as a flag, chooses among the shader's paths, and each of those must be
      // verified.
      if (constant.step && (!builder_.is_arithmetic(*constant.step) || shapes_workgroup(program, id, shader)))
        constant = {builder_.pin(constant)};
      words.push_back(wants_float ? builder_.float_bits(constant) : within(constant, INT32_MIN, {int64_t{UINT32_MAX}}));
      bits = as_word(words.back());
    }
    return words;
  }

  // For a source that is one buffer with a result, that result.
  std::string as_result(const std::string& name) const {
    return name == plan_.in_place && !name.empty() ? "dst"
           : plan_.updated.contains(name)          ? plan_.updated.at(name)
                                                   : name;
  }

  size_t slot_of_further(const std::string& result) const { return tensors_.sources.size() + source_index(result) - 1; }

  size_t source_slot(const std::string& name) const {
    if (name.empty() || name == "dst" || name.starts_with("src")) return name.empty() ? 0 : source_index(name);
    for (const auto& [source, result] : plan_.updated) {
      if (result == name) return source_index(source);
    }
    if (slot_of_further(name) >= VKBENCH_MAX_SOURCES)
      throw input_error("a table holds at most {} sources and further results", int{VKBENCH_MAX_SOURCES});
    return slot_of_further(name);
  }

  bool is_bound(const std::string& buffer) const { return !buffer.empty() && images_.contains(buffer); }

  std::map<std::string, std::string> defines_of(const PassRecipe& source) {
    std::map<std::string, std::string> defines;
    for (const Definition& define : source.defines) {
      if (source.words.contains(define.name) && holds(define.when))
        defines[define.name] = to_text(pinned(define.value));
    }
    for (const std::string& name : define_names_) {
      if (source.words.contains(name) && !defines.contains(name))
        defines[name] = to_text(builder_.pin(names_.of(name)));
    }
    if (source.words.contains("DEVICE_IS_CPU")) defines.try_emplace("DEVICE_IS_CPU", device_.is_cpu() ? "1" : "0");
    if (source.words.contains("DEVICE_F16_DENORMALS")) {
      constexpr int64_t nvidia = 0x10DE;
      const bool must_ask = device_.property("denorm_preserve_f16") != 0 && device_.property("vendor_id") != nvidia;
      defines.try_emplace("DEVICE_F16_DENORMALS", holds(Expression("device.flushes_f16")) ? "2" : must_ask ? "1" : "0");
    }
    return defines;
  }

  // Vulkan ignores an unknown ID, and the tuner would time one pipeline under many names.
  void require_all_constants_used() const {
    const auto require = [&](const std::string& name, std::optional<uint32_t> id) {
      if (!id || used_ids_.contains(*id)) return;
      throw Refusal(Status::CompileError,
                    fmt::format("{}: {} has spec_id {}, and no shader has a constant with that ID",
                                kernel_.origins.at(name), name, *id));
    };
    for (const Parameter& parameter : kernel_.parameters) {
      if (config_.contains(parameter.name)) require(parameter.name, parameter.spec_id);
    }
    for (const Definition& constant : kernel_.constants) {
      if (!constant.optional) require(constant.name, constant.spec_id);
    }
  }

  std::vector<uint16_t> steps_of(const std::vector<Term>& terms) {
    std::vector<uint16_t> steps;
    for (const Term& term : terms) steps.push_back(builder_.step_of(term));
    return steps;
  }

  lookup::PassFormula formula_of(const Pass& pass, const PassTerms& terms) {
    lookup::PassFormula formula;
    formula.entry = pass.program.entry;
    formula.subgroup_size = pass.program.subgroup_size;
    for (const std::string& name : pass.bindings) {
      const auto scratch = scratch_.find(name);
      const bool is_scratch = scratch != scratch_.end();
      formula.binding_kinds.push_back(is_scratch      ? VKBENCH_SCRATCH
                                      : name == "dst" ? VKBENCH_RESULT
                                      : name.empty()  ? VKBENCH_NO_BUFFER
                                                      : VKBENCH_SOURCE);
      formula.binding_indices.push_back(
          static_cast<uint32_t>(is_scratch ? std::distance(scratch_.begin(), scratch) : source_slot(name)));
    }
    for (const auto& [id, bits] : pass.program.constants) formula.constant_ids.push_back(id);
    formula.constants = steps_of(terms.constants);
    formula.push = steps_of(terms.push);
    std::ranges::copy(steps_of(terms.groups), formula.groups.begin());
    return formula;
  }

  const Variants& variants_;
  const Kernel& kernel_;
  const Config& config_;
  const DeviceInfo& device_;
  Compiler& compiler_;
  FormulaBuilder builder_;
  RecipeNames names_;
  Signature tensors_;
  std::vector<std::string> define_names_;
  std::map<uint32_t, std::string> constant_names_;
  std::map<uint32_t, uint32_t> constant_words_;

  Plan plan_;
  std::vector<PassTerms> terms_;
  std::map<std::string, Term> scratch_;
  std::map<std::string, int64_t> demands_;
  std::map<std::string, std::vector<Term>> images_;  // Of each bound buffer: its size and format, if it is an image.
  std::set<uint32_t> used_ids_;
  bool declares_result_ = false;
  bool writes_result_ = false;
};

}  // namespace

std::vector<const PassRecipe*> chosen_passes(const Kernel& kernel,
                                             const std::function<bool(const Expression&)>& holds) {
  std::vector<const PassRecipe*> chosen;
  for (auto first = kernel.passes.begin(); first != kernel.passes.end();) {
    const auto end =
        std::find_if(first, kernel.passes.end(), [&](auto& other) { return other.origin != first->origin; });
    const PassRecipe* taken = nullptr;
    const bool runs = holds(first->when);
    for (; runs && first != end && (!taken || !taken->missing.empty()); ++first) {
      if ((!taken || (first->is_fallback && !taken->is_fallback)) && holds(first->chosen)) taken = &*first;
    }
    if (runs && !taken) return {};
    if (taken) chosen.push_back(taken);
    first = end;
  }
  return chosen;
}

bool needs_zeroed_scratch(const Variants& variants, const Config& config) {
  const Kernel& kernel = variants.kernel();
  if (kernel.zeroed.empty() || variants.rejection(config)) return false;
  const Scope scope = variants.scope_for(config);
  const auto is_zeroed = [&](const Binding& binding) {
    return kernel.zeroed.contains(to_text(binding.buffer.evaluate(scope)));
  };
  return std::ranges::any_of(chosen_passes(kernel, [&](const Expression& test) { return test.holds(scope); }),
                             [&](const PassRecipe* pass) { return std::ranges::any_of(pass->bind, is_zeroed); });
}

Planned make_plan(const Variants& variants, const Config& config, Compiler& compiler, const FreeKeys* free_keys) {
  if (const auto reason = variants.rejection(config)) return {{Status::Skipped, *reason}};
  try {
    Planner planner(variants, config, compiler, free_keys);
    Plan& plan = planner.plan();
    lookup::Recipe recipe = free_keys ? planner.recipe() : lookup::Recipe();
    return {{}, std::move(plan), std::move(recipe)};
  } catch (const Refusal& refusal) {
    return {{refusal.status, refusal.what()}};
  }
}

}  // namespace vkb
