#include "kernel/planner.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "core/text.h"
#include "kernel/pruning.h"
#include "ops/registry.h"

namespace vkb {
namespace {

// Ends the planning of one variant.
struct Refusal : std::runtime_error {
  Refusal(Status why, const std::string& reason) : std::runtime_error(reason), status(why) {}
  Status status;
};

uint32_t checked_word(const Expression& source, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    throw Refusal(Status::Skipped, fmt::format("{} is {}, outside {} to {}", source.text(), value, least, most));
  }
  return static_cast<uint32_t>(value);
}

uint32_t push_word(const PushValue& push, const Scope& scope) {
  if (push.kind == PushValue::Kind::F32) return std::bit_cast<uint32_t>(static_cast<float>(push.value.real(scope)));
  const bool is_signed = push.kind == PushValue::Kind::I32;
  return checked_word(push.value, push.value.integer(scope), is_signed ? INT32_MIN : 0,
                      is_signed ? INT32_MAX : UINT32_MAX);
}

uint32_t constant_word(const std::string& name, const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) return std::bit_cast<uint32_t>(static_cast<float>(*real));
  const auto* integer = std::get_if<int64_t>(&value);
  if (!integer || *integer < INT32_MIN || *integer > UINT32_MAX) {
    throw Refusal(Status::CompileError, fmt::format("{}={} is no 32-bit number", name, to_text(value)));
  }
  return static_cast<uint32_t>(*integer);
}

std::array<uint32_t, 3> group_counts(const PassRecipe& recipe, const Scope& scope, const DeviceInfo& device) {
  std::array<uint32_t, 3> counts{1, 1, 1};
  for (size_t axis = 0; axis < recipe.groups.size(); ++axis) {
    counts.at(axis) = checked_word(recipe.groups[axis], recipe.groups[axis].integer(scope), 1, UINT32_MAX);
  }
  if (recipe.groups.size() == 1) {
    const auto ceil_div = [](int64_t a, int64_t b) { return static_cast<uint32_t>((a + b - 1) / b); };
    counts[1] = ceil_div(counts[0], device.property("max_groups_x"));
    counts[0] = ceil_div(counts[0], counts[1]);
  }
  return counts;
}

class Planner {
 public:
  Planner(const Variants& variants, const Config& config, Compiler& compiler)
      : kernel_(variants.kernel()),
        device_(variants.device()),
        scope_(variants.scope_for(config)),
        compiler_(compiler),
        in_place_(find_op(kernel_.op).signature(variants.shape()).in_place ? "src0" : kernel_.in_place) {
    defines_["DEVICE_IS_CPU"] = device_.is_cpu() ? "1" : "0";
    for (const Parameter& parameter : kernel_.parameters) offer(parameter.name, parameter.spec_id);
    for (const Definition& constant : kernel_.constants) offer(constant.name, constant.spec_id);
  }

  Plan plan(const Config& config, Precision precision) {
    Plan result{precision, {}, {}};
    for (const PassRecipe* recipe : chosen_passes(kernel_, scope_)) result.passes.push_back(pass(*recipe));
    if (result.passes.empty()) throw Refusal(Status::Skipped, "no pass applies");
    if (std::ranges::all_of(kernel_.passes, [&](auto& recipe) { return recipe.when.holds(scope_); })) {
      require_all_constants_used(config);
    }
    const bool binds_result = std::ranges::any_of(result.passes, [&](const Pass& pass) {
      return std::ranges::count(pass.bindings, "dst") + std::ranges::count(pass.bindings, in_place_) > 0;
    });
    if (!binds_result || (declares_result_ && !writes_result_))
      throw Refusal(
          Status::CompileError,
          kernel_.passes.back().origin + ": no pass binds dst where its shader may write; check the order of 'bind'");
    result.in_place = in_place_;
    result.overwritten = kernel_.overwritten;
    result.overwritten.erase(in_place_);
    for (const Definition& scratch : kernel_.scratch) {
      if (!bound_.contains(scratch.name)) continue;
      const uint64_t bytes =
          checked_word(scratch.value, scratch.value.integer(scope_), 0, device_.property("max_buffer_bytes") - 3);
      result.scratch[scratch.name] = (bytes + 3) / 4 * 4;
      if (kernel_.zeroed.contains(scratch.name)) result.zeroed.insert(scratch.name);
    }
    return result;
  }

 private:
  void offer(const std::string& name, std::optional<uint32_t> spec_id) {
    const Value& value = *scope_.find(name);
    if (spec_id) {
      constants_[*spec_id] = constant_word(name, value);
      constant_names_[*spec_id] = name;
    } else {
      defines_[name] = to_text(value);
    }
  }

  Pass pass(const PassRecipe& recipe) {
    if (!recipe.missing.empty()) throw Refusal(Status::Skipped, recipe.missing);
    Pass result{recipe.shader, {}, bindings_of(recipe), {}, group_counts(recipe, scope_, device_), defines_of(recipe)};
    for (const PushValue& push : recipe.push) result.push.push_back(push_word(push, scope_));
    result.program = {compile(recipe, result.defines),
                      recipe.entry,
                      constants_,
                      checked_word(recipe.subgroup_size, recipe.subgroup_size.integer(scope_), 0, UINT32_MAX),
                      static_cast<uint32_t>(recipe.bind.size()),
                      static_cast<uint32_t>(result.push.size() * sizeof(uint32_t)),
                      recipe.robust};

    Reflection shader;
    try {
      shader = reflect(result.program);
    } catch (const Error& error) {
      throw Refusal(Status::CompileError,
                    fmt::format("{}: {}", kernel_.sources.display_path(recipe.shader), error.what()));
    }
    if (const auto mismatch = interface_mismatch(result, shader)) {
      throw Refusal(Status::CompileError, fmt::format("{}: {}", recipe.origin, *mismatch));
    }
    check_access(recipe, result, shader);
    match_constant_types(result.program, shader);
    if (const auto limit = exceeded_limit(result, shader, device_)) throw Refusal(Status::Skipped, *limit);
    std::erase_if(result.program.constants, [&](const auto& entry) { return !shader.spec_ids.contains(entry.first); });
    used_ids_.merge(shader.spec_ids);
    bound_.insert(result.bindings.begin(), result.bindings.end());
    return result;
  }

  // Buffers in the wrong order mostly show as an input where the shader can only write.
  void check_access(const PassRecipe& recipe, const Pass& pass, const Reflection& shader) {
    for (const Reflection::Resource& resource : shader.resources) {
      const std::string& name = pass.bindings.at(resource.binding);
      const bool is_result = name == "dst" || name == in_place_;
      declares_result_ = declares_result_ || is_result;
      writes_result_ = writes_result_ || (is_result && resource.writable);
      if (resource.readable || is_result || !name.starts_with("src") || kernel_.overwritten.contains(name)) continue;
      throw Refusal(Status::CompileError, fmt::format("{}: binding {} is writeonly, and 'bind' gives it the input {}",
                                                      recipe.origin, resource.binding, name));
    }
  }

  // The bits of a whole number would reach a float constant as next to zero.
  void match_constant_types(Program& program, const Reflection& shader) const {
    for (auto& [id, bits] : program.constants) {
      if (!shader.spec_ids.contains(id)) continue;
      const std::string& name = constant_names_.at(id);
      const Value& value = *scope_.find(name);
      const auto* integer = std::get_if<int64_t>(&value);
      const bool wants_float = shader.float_spec_ids.contains(id);
      if (shader.wide_spec_ids.contains(id) || (!integer && !wants_float)) {
        throw Refusal(
            Status::CompileError,
            fmt::format("{}={} does not fit the type of the shader's constant {}; only 32-bit ones can be set", name,
                        to_text(value), id));
      }
      if (integer && wants_float) bits = std::bit_cast<uint32_t>(static_cast<float>(*integer));
    }
  }

  std::vector<std::string> bindings_of(const PassRecipe& recipe) const {
    std::vector<std::string> buffers{"dst"};
    for (size_t i = 0; scope_.find(fmt::format("src{}.ne", i)); ++i) buffers.push_back(fmt::format("src{}", i));
    for (const Definition& scratch : kernel_.scratch) buffers.push_back(scratch.name);
    std::vector<std::string> names;
    for (const Expression& buffer : recipe.bind) {
      const std::string& name = names.emplace_back(to_text(buffer.evaluate(scope_)));
      if (std::ranges::find(buffers, name) == buffers.end()) buffer.fail(unknown_name("buffer", name, buffers));
    }
    return names;
  }

  std::map<std::string, std::string> defines_of(const PassRecipe& recipe) const {
    auto defines = defines_;
    for (const Definition& define : recipe.defines) defines[define.name] = to_text(define.value.evaluate(scope_));
    std::erase_if(defines, [&](const auto& define) { return !recipe.words.contains(define.first); });
    return defines;
  }

  const std::vector<uint32_t>& compile(const PassRecipe& recipe,
                                       const std::map<std::string, std::string>& defines) const {
    const Compiled& compiled = compiler_.compile(
        {&kernel_.sources, recipe.shader, recipe.source_hash, defines, recipe.optimize, recipe.vulkan13});
    if (!compiled.outcome.ok()) throw Refusal(compiled.outcome.status, compiled.outcome.reason);
    return compiled.spirv;
  }

  // Vulkan ignores an unknown ID, and the tuner would time one pipeline under many names.
  void require_all_constants_used(const Config& config) const {
    const auto require = [&](const std::string& name, std::optional<uint32_t> id) {
      if (!id || used_ids_.contains(*id)) return;
      throw Refusal(Status::CompileError,
                    fmt::format("{}: {} has spec_id {}, and no shader has a constant with that ID",
                                kernel_.origins.at(name), name, *id));
    };
    for (const Parameter& parameter : kernel_.parameters) {
      if (config.contains(parameter.name)) require(parameter.name, parameter.spec_id);
    }
    for (const Definition& constant : kernel_.constants) {
      if (!constant.optional) require(constant.name, constant.spec_id);
    }
  }

  const Kernel& kernel_;
  const DeviceInfo& device_;
  Scope scope_;
  Compiler& compiler_;
  std::string in_place_;
  bool declares_result_ = false;
  bool writes_result_ = false;
  std::map<uint32_t, std::string> constant_names_;
  std::map<uint32_t, uint32_t> constants_;
  std::map<std::string, std::string> defines_;
  std::set<uint32_t> used_ids_;
  std::set<std::string> bound_;
};

}  // namespace

std::vector<const PassRecipe*> chosen_passes(const Kernel& kernel, const Scope& scope) {
  std::vector<const PassRecipe*> chosen;
  for (auto recipe = kernel.passes.begin(); recipe != kernel.passes.end(); ++recipe) {
    const bool settled = !chosen.empty() && chosen.back()->origin == recipe->origin;
    if (settled || !recipe->when.holds(scope)) continue;
    if (recipe->chosen.holds(scope)) {
      chosen.push_back(&*recipe);
    } else if (recipe + 1 == kernel.passes.end() || recipe[1].origin != recipe->origin) {
      return {};
    }
  }
  return chosen;
}

bool needs_zeroed_scratch(const Variants& variants, const Config& config) {
  const Kernel& kernel = variants.kernel();
  if (kernel.zeroed.empty() || variants.rejection(config)) return false;
  const Scope scope = variants.scope_for(config);
  const auto is_zeroed = [&](const Expression& buffer) {
    return kernel.zeroed.contains(to_text(buffer.evaluate(scope)));
  };
  return std::ranges::any_of(chosen_passes(kernel, scope),
                             [&](const PassRecipe* pass) { return std::ranges::any_of(pass->bind, is_zeroed); });
}

Planned make_plan(const Variants& variants, const Config& config, Compiler& compiler) {
  if (const auto reason = variants.rejection(config)) return {{Status::Skipped, *reason}};
  try {
    return {{}, Planner(variants, config, compiler).plan(config, variants.precision(config))};
  } catch (const Refusal& refusal) {
    return {{refusal.status, refusal.what()}};
  }
}

}  // namespace vkb
