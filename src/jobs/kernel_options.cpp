#include "jobs/kernel_options.h"

#include "base/add_once.h"
#include "base/text.h"
#include "jobs/tuning/console.h"

namespace vkb {
namespace {

constexpr std::string_view kAllBuiltins = "builtin";

PathVariables parse_path_variables(const std::vector<std::string>& settings) {
  PathVariables variables;
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) throw input_error("--path takes NAME=FOLDER, not '{}'", setting);
    variables[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return variables;
}

std::vector<KernelPtr> kernels_named(const std::string& name, const PathVariables& variables) {
  if (lower(name).ends_with(".toml")) return {load_kernel(std::filesystem::path(name), variables)};
  if (std::error_code ignored; name.find('.') != std::string::npos && std::filesystem::is_regular_file(name, ignored)) {
    throw input_error("--kernel takes a manifest, FILE.toml. If {} is a shader, this writes one: {}", name,
                      shell_text({"vkbench", "init", "--from", name}));
  }
  if (name == kAllBuiltins) return builtin_kernels();
  if (auto kernels = engine_kernels(lower(name), variables); !kernels.empty()) return kernels;
  for (const KernelPtr& kernel : builtin_kernels()) {
    if (kernel->name == lower(name)) return {kernel};
  }
  throw input_error("{}", unknown_name("kernel", name, kernel_choices()));
}

// A path may hold a comma.
std::vector<std::string> split_kernel_names(const std::vector<std::string>& arguments) {
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    const auto pieces =
        std::filesystem::exists(argument, ignored) ? std::vector{argument} : split_outside_brackets(argument, ',');
    names.insert(names.end(), pieces.begin(), pieces.end());
  }
  return names;
}

}  // namespace

std::vector<std::string> kernel_choices() {
  std::vector<std::string> names = engine_kernel_names();
  names.emplace_back(kAllBuiltins);
  for (const KernelPtr& kernel : builtin_kernels()) names.push_back(kernel->name);
  return names;
}

std::vector<KernelPtr> KernelOptions::kernels() const {
  if (names.empty()) return builtin_kernels();
  if (!loaded_.empty()) return loaded_;
  std::vector<KernelPtr> chosen;
  for (const std::string& name : split_kernel_names(names)) {
    for (const KernelPtr& kernel : kernels_named(name, parse_path_variables(paths))) {
      if (name != kAllBuiltins && kernel->engine != lower(name)) add_once(single_ops_, kernel->op);
      if (name != kAllBuiltins) add_once(ops_, kernel->op);
      const auto clashes = [&](const KernelPtr& other) {
        return other->name == kernel->name && other->source_hash != kernel->source_hash;
      };
      if (std::ranges::any_of(chosen, clashes) || std::ranges::any_of(builtin_kernels(), clashes)) {
        throw input_error("{}: another kernel is already named {}", name, kernel->name);
      }
      if (std::ranges::count(chosen, kernel->name, &Kernel::name) == 0) chosen.push_back(kernel);
    }
  }
  for (const KernelPtr& kernel : chosen) {
    for (const std::string& unused : unused_parameters(*kernel))
      print_note(fmt::format("{}: nothing uses the parameter {}", kernel->origins.at(unused), unused));
  }
  return loaded_ = chosen;
}

std::vector<std::string> KernelOptions::ops() const {
  kernels();
  return ops_;
}

Overrides KernelOptions::overrides(const std::vector<KernelPtr>& chosen, const std::vector<Case>& cases) const {
  for (const Case& shape : cases) {
    if (std::ranges::count(chosen, shape.op(), &Kernel::op) == 0)
      throw input_error("no chosen kernel is for {}", shape.op());
  }
  for (const std::string& op : single_ops_) {
    if (std::ranges::count(cases, op, &Case::op) == 0)
      throw input_error("--kernel names a kernel for {}, and no case is of that op", op);
  }
  std::vector<std::string> parameters;
  std::set<std::string> of_words;
  for (const KernelPtr& kernel : chosen) {
    if (std::ranges::count(cases, kernel->op, &Case::op) == 0) continue;
    for (const Parameter& parameter : kernel->parameters) {
      add_once(parameters, parameter.name);
      if (std::holds_alternative<std::string>(parameter.values.front())) of_words.insert(parameter.name);
    }
  }
  Overrides result;
  for (const std::string& setting : settings) {
    const auto sides = split_outside_brackets(setting, '=');
    if (sides.size() != 2) throw input_error("--set takes PARAM=V1,V2, not '{}'", setting);
    if (std::ranges::count(parameters, sides[0]) == 0)
      throw input_error("{}", unknown_name("parameter", sides[0], parameters));
    for (const std::string& text : split_outside_brackets(sides[1], ',')) {
      const auto value = parse_integer(text);
      if (!of_words.contains(sides[0]) && (!value || *value < INT32_MIN || *value > UINT32_MAX))
        throw input_error("--set {}: '{}' is not a 32-bit integer", sides[0], text);
      add_once(result[sides[0]], parse_setting(text));
      if (result[sides[0]].size() > kMaxParameterValues)
        throw input_error("--set {}: a parameter has at most {} values", sides[0], kMaxParameterValues);
    }
  }
  return result;
}

}  // namespace vkb
