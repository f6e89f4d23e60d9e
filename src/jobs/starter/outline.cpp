#include "jobs/starter/outline.h"

#include <bit>

#include "base/files.h"
#include "base/text.h"
#include "plan/compile_command.h"
#include "plan/compiler.h"
#include "plan/spirv_module.h"

namespace vkb {
namespace {

constexpr size_t kMostOwnMacros = 16;

// HLSL and Slang name theirs freely, after [numthreads(...)].
std::string entry_in_source(const std::string& text) {
  const size_t close = text.find(']', text.find("numthreads"));
  const size_t open = text.find('(', text.find("void", close));
  if (open == std::string::npos) return "main";
  const std::string head(trim(std::string_view(text).substr(0, open)));
  return head.substr(head.find_last_of(" \t\n") + 1);
}

std::string entry_in_spirv(const std::vector<uint32_t>& words, const std::string& wanted) {
  std::vector<std::string> names;
  for (size_t at = spirv::kHeaderWords, length = 1; at < words.size() && length > 0; at += length) {
    length = std::min<size_t>(words[at] >> 16, words.size() - at);
    if (length < 4 || (words[at] & 0xFFFF) != spirv::word_of(spirv::OpEntryPoint)) continue;
    names.push_back(spirv::Instruction{spirv::OpEntryPoint, std::span(words).subspan(at + 1, length - 1)}.text(2));
  }
  if (names.empty() || std::ranges::count(names, wanted) > 0) return wanted;
  if (names.size() > 1) throw input_error("it has the entry points {}; choose one with --entry", join(names, ", "));
  return names.front();
}

// A shader that uses addresses, and is given none as pointers, has them as 64-bit numbers.
void mark_addresses(Reflection& shader) {
  std::vector<Reflection::Member*> members;
  for (Reflection::Member& member : shader.push_members) members.push_back(&member);
  for (Reflection::Resource& resource : shader.resources) {
    for (Reflection::Member& member : resource.members) members.push_back(&member);
  }
  if (!shader.capabilities.contains(spirv::word_of(spv::Capability::PhysicalStorageBufferAddresses)) ||
      std::ranges::any_of(members, &Reflection::Member::is_pointer))
    return;
  for (Reflection::Member* member : members) member->is_pointer = member->number.name() == "u64";
}

void add_slots(const Program& program, bool is_hlsl, Outline& outline) {
  std::map<uint32_t, ResourceUse> uses = resource_uses(program);
  std::vector<Reflection::Resource> resources = outline.shader.resources;
  std::ranges::stable_sort(resources, {}, [](auto& resource) { return std::pair(resource.set, resource.binding); });
  for (const Reflection::Resource& resource : resources) {
    if (!resource.is_used) continue;
    require_bindable(resource);
    if (outline.slots.empty() || is_hlsl || !resource.is_view_of(outline.slots.back().resource))
      outline.slots.push_back({resource.title(), resource, {}});
    ResourceUse& use = outline.slots.back().use;
    use = {use.reads || uses[resource.id].reads, use.writes || uses[resource.id].writes,
           use.adds || uses[resource.id].adds};
  }
}

void add_knobs(const std::string& text, const std::map<std::string, std::string>& defines, Outline& outline) {
  const auto add = [&](const Outline::Knob& knob) {
    if (std::ranges::count(outline.knobs, knob.name, &Outline::Knob::name) == 0) outline.knobs.push_back(knob);
  };
  const Reflection& shader = outline.shader;
  for (const auto& [id, constant] : shader.spec_constants) {
    if (shader.wide_spec_ids.contains(id)) continue;
    const auto axis = std::ranges::find(shader.workgroup_spec_ids, id) - shader.workgroup_spec_ids.begin();
    std::string name = !constant.name.empty() ? constant.name
                       : axis < 3             ? fmt::format("LOCAL_SIZE_{}", "XYZ"[axis])
                                              : fmt::format("CONSTANT_{}", id);
    if (std::ranges::count(kStarterKeys, name) > 0) name.insert(0, "SHADER_");
    const bool is_float = shader.float_spec_ids.contains(id);
    add({name,
         is_float ? Value(double{std::bit_cast<float>(constant.bits)})
                  : Value(int64_t{static_cast<int32_t>(constant.bits)}),
         id});
  }
  for (const auto& [name, value] : defines) add({name, parse_setting(value)});
  std::map<std::string, std::vector<std::optional<int64_t>>> own;
  for (const std::string& line : split_lines(text)) {
    const auto [directive, name] = macro_directive(line);
    if (directive != "define") continue;
    const std::string rest = line.substr(line.find(name, line.find("define") + directive.size()) + name.size());
    own[name].push_back(parse_integer(trim(rest.substr(0, rest.find('/')))));
    if (rest.find('/') < std::min(rest.find("//"), rest.find("/*"))) own[name].back().reset();
    // To C, 010 is eight.
    if (trim(rest).starts_with('0') && own[name].back() != 0) own[name].back().reset();
  }
  for (const auto& [name, values] : own) {
    if (values.size() == 1 && values[0] && outline.knobs.size() < kMostOwnMacros) add({name, *values[0]});
  }
}

}  // namespace

Outline outline_of(const ShaderRequest& request) {
  const std::string key = request.path.filename().string();
  Sources sources{"", {}, request.path.parent_path(), true};
  add_shader(sources, key, [&](const std::string& path) {
    return path.starts_with('<') ? read_embedded(path) : read_source_file(sources.folder / path);
  });
  const std::string text = is_spirv_path(key) ? "" : sources.files.at(key);
  PassRecipe pass;
  if (request.compile.empty()) {
    require_built_in_language(key);
  } else {
    check_compile_command(
        pass.compile.emplace(UserCommand{request.compile, std::filesystem::current_path(), {}, true}));
  }
  for (size_t i = 1; i < request.compile.size(); ++i) {
    if (std::error_code ignored; std::filesystem::is_regular_file(request.compile[i], ignored))
      pass.compile->files[request.compile[i]] = read_source_file(request.compile[i]);
  }
  CompileJob job{&sources, key, sources.hash() + join(request.compile, " ") + request.entry};
  job.entry = request.entry.empty() ? entry_in_source(text) : request.entry;
  job.pass = &pass;
  if (pass.compile) job.source_hash = unique_token();
  for (const std::string& define : request.defines) {
    const size_t equals = define.find('=');
    job.defines[define.substr(0, equals)] = equals == std::string::npos ? "1" : define.substr(equals + 1);
  }
  Compiler compiler;
  const Compiled& compiled = compiler.compile(job);
  if (const std::string& reason = compiled.outcome.reason; !compiled.outcome.ok()) {
    const bool may_lack_macro =
        reason.find("undeclared") != std::string::npos || reason.find("syntax error") != std::string::npos;
    throw input_error("{}{}", reason, may_lack_macro ? "\nIf it needs macros, give each as --define NAME=VALUE" : "");
  }

  Outline outline;
  try {
    outline.entry = request.entry.empty() ? entry_in_spirv(compiled.spirv, job.entry) : request.entry;
    const Program program{compiled.spirv, outline.entry, {}};
    outline.shader = reflect(program);
    mark_addresses(outline.shader);
    add_slots(program, is_hlsl_path(key), outline);
  } catch (const Error& error) {
    throw input_error("{}: {}", request.path.string(), error.what());
  }
  add_knobs(text, job.defines, outline);
  const auto mentions = [&](const char* word) {
    return std::ranges::any_of(sources.files, [&](auto& file) { return file.second.find(word) != std::string::npos; });
  };
  outline.may_resize = request.compile.empty() && outline.shader.shared_bytes == 0 && !mentions("gl_WorkGroupSize") &&
                       !mentions("gl_WorkGroupID") && !mentions("SV_Group") &&
                       outline.shader.workgroup_spec_ids == decltype(Reflection::workgroup_spec_ids){};
  return outline;
}

}  // namespace vkb
