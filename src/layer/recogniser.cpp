#include "layer/recogniser.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "layer/settings.h"

namespace vkb::layer {
namespace {

// Of one shader. A server meets new shapes for ever, and a site is quickly made again.
constexpr size_t kMostSites = 512;

void name_push_constants(const ShaderRule& rule, const Dispatch& dispatch, Scope& scope) {
  for (size_t i = 0; i < rule.push.size(); ++i) {
    const std::string& name = rule.push[i];
    if (name.ends_with(":f32")) {
      // By way of its shortest digits, so that a case reads 1e-05 as a person or a model's file would have it.
      const auto real = std::bit_cast<float>(dispatch.push.at(i));
      scope.set(name.substr(0, name.find(':')), parse_real(fmt::format("{}", real)).value_or(real));
    } else {
      scope.set(name, int64_t{dispatch.push.at(i)});
    }
  }
}

void describe_op(const ShaderRule& rule, const Scope& scope, Site& site) {
  const auto place_of = [&](size_t binding) {
    const auto offset = rule.offsets.find(rule.bindings[binding]);
    return Site::Place{binding,
                       offset == rule.offsets.end() ? 0 : static_cast<uint64_t>(offset->second.integer(scope))};
  };
  for (const Expression& source : rule.sources) {
    const std::string name = to_text(source.evaluate(scope));
    site.sources.push_back(name.empty() ? std::nullopt : std::optional(place_of(rule.binding(name))));
  }
  for (const Expression& addend : rule.addends) {
    if (const std::string name = to_text(addend.evaluate(scope)); !name.empty())
      site.addends.push_back(rule.binding(name));
  }
  site.result = place_of(rule.result);
  site.row = rule.row.integer(scope);
  site.result_bytes = sizeof(float) * site.row * rule.rows.integer(scope);
  if (site.result_bytes == 0) throw input_error("its result is empty");
  site.in_parts = rule.in_parts.holds(scope);
  site.precision = parse_precision(to_text(rule.precision.evaluate(scope)));
  site.errs_as = parse_precision(to_text(rule.errs_as.evaluate(scope)));
  if (rule.leads.holds(scope)) site.leading_keys = rule.leading_keys.value().text(scope);
  site.fed_bytes = sizeof(float) * rule.fed_floats.integer(scope);
  site.family = rule.case_text->family(scope);
  site.case_text = rule.case_text->text(scope);
}

std::string_view op_of(const Site& site) {
  return std::string_view(site.case_text).substr(0, site.case_text.find('('));
}

void fuse(const Site& lead, Site& site) {
  site.fused_case =
      fmt::format("{}_{},{})", op_of(lead), site.case_text.substr(0, site.case_text.size() - 1), lead.leading_keys);
  for (const auto& place : lead.sources)
    site.sources.push_back(place ? std::optional(Site::Place{Site::kOfLead, place->offset}) : std::nullopt);
}

std::bitset<VKBENCH_MAX_PUSH_WORDS> unread_words(const Rules& rules, const Shader& shader) {
  std::bitset<VKBENCH_MAX_PUSH_WORDS> unread;
  Scope scope;
  scope.set("constants", IntList(shader.constant_values.begin(), shader.constant_values.end()));
  for (const UnreadPush& rule : rules.unread_push) {
    if (shader.push_bytes != rule.words * sizeof(uint32_t) || !std::regex_match(shader.name, rule.name)) continue;
    const int64_t first = rule.first.integer(scope);
    const int64_t last = rule.last.integer(scope);
    for (int64_t i = 0; i < VKBENCH_MAX_PUSH_WORDS; ++i) unread[i] = unread[i] || (first <= i && i <= last);
  }
  return unread;
}

}  // namespace

std::optional<decltype(Dispatch::push)> clear_unread_push(Dispatch& dispatch) {
  const auto& known = dispatch.shader->recognition;
  if (!known || known->unread_push.none()) return std::nullopt;
  const auto given = dispatch.push;
  for (size_t i = 0; i < dispatch.push.size(); ++i) {
    if (known->unread_push[i]) dispatch.push[i] = 0;
  }
  return given;
}

bool reads_conversion(const Dispatch& dispatch, const CommandPool::Conversion* conversion) {
  const ShaderRule* rule = conversion ? dispatch.shader->recognition->rule : nullptr;
  return rule && rule->may_be_converted && dispatch.ranges[*rule->may_be_converted].starts_with(conversion->to);
}

Recogniser::Recogniser(const Rules& rules, const vkbench_device& device) : rules_(rules) {
  for (const auto& [name, value] : std::span(device.properties, device.property_count))
    device_.set(std::string("device.") + name, value);
}

// False for a type that the engine's rules do not list.
bool Recogniser::name_type(const ShaderRule& rule, Scope& names) const {
  if (!rule.type_number && !names.find("type")) return true;
  const auto type = std::ranges::find_if(rules_.types, [&](const auto& known) {
    return rule.type_number ? known.second.number == rule.type_number->integer(names)
                            : Value(lower(known.first)) == *names.find("type");
  });
  if (type == rules_.types.end()) return false;
  names.set("type", type->first);
  names.set("block_length", type->second.block_length);
  names.set("block_bytes", type->second.block_bytes);
  return true;
}

Recognition Recogniser::examine(const Shader& shader) const {
  Recognition found{nullptr, "vkbench does not know this shader", Scope(), {}};
  bool is_other_version = false;
  for (const ShaderRule& rule : rules_.shaders) {
    std::smatch parts;
    if (!std::regex_match(shader.name, parts, rule.name)) continue;
    Scope names(&device_);
    for (size_t i = 0; i < rule.captures.size(); ++i) names.set(rule.captures[i], parts.str(i + 1));
    for (uint32_t id = 0; id < rule.constants.size(); ++id) {
      const size_t at = std::ranges::find(shader.constant_ids, id) - shader.constant_ids.begin();
      const int64_t value = at < shader.constant_values.size() ? shader.constant_values[at] : 0;
      names.set(rule.constants[id], value);
      names.set("engine." + rule.constants[id], value);
    }
    if (!name_type(rule, names)) continue;
    if (shader.has_one_set && shader.binding_count == rule.bindings.size() &&
        shader.push_bytes <= sizeof(Dispatch::push) && rule.has_push_words(shader.push_bytes / sizeof(uint32_t)))
      return {&rule, "", std::move(names), {}};
    is_other_version = true;
  }
  if (!is_other_version) return found;
  found.problem = "it is of a version of the engine that vkbench does not know";
  say(fmt::format("{} stays as it is: {}", shader.name, found.problem));
  return found;
}

Site Recogniser::describe(const Dispatch& dispatch, bool converted, bool in_place) {
  const Recognition& known = *dispatch.shader->recognition;
  Site site;
  site.shader = dispatch.shader.get();
  site.problem = known.problem;
  if (!known.rule) return site;
  const ShaderRule& rule = *known.rule;
  Scope& scope = *(site.scope = std::make_unique<Scope>(&known.names));
  name_push_constants(rule, dispatch, scope);
  for (size_t i = 0; i < rule.bindings.size(); ++i)
    scope.set(rule.bindings[i] + ".bytes", static_cast<int64_t>(dispatch.ranges[i].size));
  scope.set("groups", IntList(dispatch.groups.begin(), dispatch.groups.end()));
  scope.set("converted", int64_t{converted});
  scope.set("in_place", int64_t{in_place});
  try {
    for (const auto& [name, value] : rule.derived) scope.set(name, value.evaluate(scope));
    for (const Expression& requirement : rule.requirements) {
      if (requirement.holds(scope)) continue;
      site.problem = "vkbench has no op for its layout, which breaks " + requirement.text();
      return site;
    }
    if (rule.case_text) {
      describe_op(rule, scope, site);
    } else {
      site.problem = "it only serves another dispatch";
      site.converted_bytes = rule.adds_up ? 0 : rule.converts[0].integer(scope);
      site.result_bytes = rule.adds_up ? sizeof(float) * rule.adds_up->integer(scope) : rule.converts[1].integer(scope);
    }
    site.reads_conversion = converted;
    site.rule = &rule;
  } catch (const Error& error) {
    site.problem = error.what();
    say(fmt::format("{} stays as it is: {}", site.shader->name, site.problem));
  }
  return site;
}

std::shared_ptr<Site> Recogniser::recognise(const Dispatch& dispatch, const CommandPool::Conversion* conversion,
                                            const Site* lead) {
  Shader& shader = *dispatch.shader;
  if (!shader.recognition) {
    if (shader.name.empty()) shader.name = fmt::format("{}_{:08x}", shader.entry, shader.digest >> 32);
    shader.recognition = std::make_shared<Recognition>(examine(shader));
    shader.recognition->unread_push = unread_words(rules_, shader);
  }
  const ShaderRule* rule = shader.recognition->rule;
  const bool converted = reads_conversion(dispatch, conversion);
  const bool in_place = rule && dispatch.ranges[0].starts_with(dispatch.ranges[rule->result]);

  const auto add_to_key = [&](const auto* data, size_t count) {
    key_.append(reinterpret_cast<const char*>(data), count * sizeof *data);
  };
  key_ = {static_cast<char>(converted), static_cast<char>(in_place)};
  add_to_key(dispatch.groups.data(), dispatch.groups.size());
  // Another shader's may hold counters and addresses.
  if (rule) add_to_key(dispatch.push.data(), shader.push_bytes / sizeof(uint32_t));
  for (const Range& range : dispatch.ranges) add_to_key(&range.size, 1);
  if (lead) key_.append(op_of(*lead)).append(lead->leading_keys);

  auto& sites = shader.recognition->sites;
  auto found = sites.find(key_);
  if (found == sites.end()) {
    if (sites.size() >= kMostSites) sites.clear();
    found = sites.emplace(key_, std::make_shared<Site>(describe(dispatch, converted, in_place))).first;
    if (lead) fuse(*lead, *found->second);
  }
  return found->second;
}

}  // namespace vkb::layer
