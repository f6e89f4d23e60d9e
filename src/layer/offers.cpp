#include "layer/offers.h"

#include <fmt/format.h>

#include <algorithm>

#include "lookup/fault.h"

namespace vkb::layer {
namespace {

constexpr size_t kServingSamples = 11;
constexpr size_t kRacingSamples = 31;
constexpr size_t kMostHeats = 8192;
// The engine may need the memory later, and fails without it.
constexpr uint64_t kMostScratchBytes = 256 << 20;
// Timing puts a barrier on each side of a dispatch, and so hides what a plan's own barriers cost its neighbours.
constexpr double kMargin = 1.03;
constexpr double kMarginOfPasses = 1.1;
// A plan that reads its lead's sources need not wait for it. On an H200 the least dispatch takes 2.6.
constexpr double kLeadUs = 1.5;

constexpr auto kEngineBindings = [] {
  std::array<vkbench_binding, VKBENCH_MAX_BINDINGS> bindings{};
  for (uint32_t i = 0; i < bindings.size(); ++i) bindings[i] = {kEngineBinding, i};
  return bindings;
}();

uint64_t scratch_of(const vkbench_plan& plan) {
  uint64_t bytes = 0;
  for (const vkbench_scratch& scratch : std::span(plan.scratch, plan.scratch_count)) bytes += scratch.bytes;
  return bytes;
}

// Constants hold for any count of tokens at which the engine takes the same shader.
std::string without_tokens(std::string case_text, const ShaderRule& rule) {
  const size_t at = rule.tokens.empty() ? std::string::npos : case_text.find("," + rule.tokens + "=");
  return at == std::string::npos ? case_text : case_text.erase(at, case_text.find_first_of(",)", at + 1) - at);
}

Substitute from_plan(const vkbench_plan& plan) {
  Substitute substitute{plan.kernel,
                        {},
                        plan.is_i8 != 0    ? Precision::I8
                        : plan.is_f16 != 0 ? Precision::F16
                                           : Precision::F32};
  substitute.passes.assign(plan.passes, plan.passes + plan.pass_count);
  for (const vkbench_scratch& scratch : std::span(plan.scratch, plan.scratch_count))
    substitute.scratch_bytes.push_back(scratch.bytes);
  substitute.source_bytes.assign(std::begin(plan.source_bytes), std::end(plan.source_bytes));
  while (!substitute.source_bytes.empty() && substitute.source_bytes.back() == 0) substitute.source_bytes.pop_back();
  substitute.in_place = plan.in_place;
  substitute.preparation = Preparations::recipe_of(plan);
  return substitute;
}

// Nothing where the rule does not allow these constants here, or where they are the engine's own.
std::optional<Substitute> with_constants(const Site& site, const Dispatch& dispatch, const Config& constants) {
  const Shader& shader = *site.shader;
  const ShaderRule& rule = *site.rule;
  if (site.in_parts || site.result.offset != 0 || shader.constant_values.size() > VKBENCH_MAX_CONSTANTS)
    return std::nullopt;
  vkbench_pass pass{};
  pass.spirv = shader.spirv->data();
  pass.spirv_bytes = shader.spirv->size() * sizeof(uint32_t);
  pass.entry = shader.entry.c_str();
  pass.pipeline_key = shader.digest;
  pass.subgroup_size = shader.subgroup_size;
  pass.binding_count = shader.binding_count;
  pass.bindings = kEngineBindings.data();
  pass.constant_ids = shader.constant_ids.data();
  pass.constant_count = static_cast<uint32_t>(shader.constant_ids.size());
  std::ranges::copy(shader.constant_values, pass.constant_values);
  pass.push_bytes = shader.push_bytes;
  std::ranges::copy(dispatch.push, pass.push);
  std::ranges::copy(dispatch.groups, pass.groups);

  Scope scope(site.scope.get());
  for (const auto& [name, setting] : constants) {
    const int64_t value = std::get<int64_t>(setting);
    const auto id = static_cast<uint32_t>(std::ranges::find(rule.constants, name) - rule.constants.begin());
    const size_t at = std::ranges::find(shader.constant_ids, id) - shader.constant_ids.begin();
    if (at == pass.constant_count || !rule.tunable.contains(name) ||
        std::ranges::count(rule.tunable.at(name), value) == 0)
      return std::nullopt;
    pass.constant_values[at] = static_cast<uint32_t>(value);
    pass.pipeline_key = vkbench_mix(pass.pipeline_key, vkbench_mix(id, value));
    scope.set(name, value);
  }
  if (std::ranges::equal(shader.constant_values, std::span(pass.constant_values, pass.constant_count)) ||
      !std::ranges::all_of(rule.tuning_requirements, [&](const Expression& test) { return test.holds(scope); }))
    return std::nullopt;
  for (size_t axis = 0; axis < rule.tuned_groups.size(); ++axis) {
    const int64_t count = rule.tuned_groups[axis].integer(scope);
    if (count < 1 || count > std::get<int64_t>(*scope.find(std::string("device.max_groups_") + "xyz"[axis])))
      return std::nullopt;
    pass.groups[axis] = static_cast<uint32_t>(count);
  }
  return Substitute{
      shader.name + " " + to_text(constants), constants, site.precision, !shader.waives_robustness, {pass}};
}

}  // namespace

Offers::Offers(const Settings& settings, const vkbench_device& device) : settings_(settings) {
  if (settings.job == Job::Race) {
    for (const std::string& path : settings.tables)
      tunings_.push_back(std::make_unique<lookup::Tuning>(std::vector{path}, device));
    return;
  }
  tunings_.push_back(std::make_unique<lookup::Tuning>(settings.tables, device));
}

bool Offers::is_empty() const { return settings_.job == Job::Serve && !tunings_.front()->has_own_entries(); }

void Offers::add_plans(const Site& site, bool fused, Offer& offer, std::vector<Contest::Entrant>& entrants) const {
  const Precision precision = settings_.precision.value_or(site.precision);
  const uint32_t flags = VKBENCH_ALLOW_UNVERIFIED | (precision == Precision::I8    ? VKBENCH_ALLOW_I8
                                                     : precision == Precision::F16 ? VKBENCH_ALLOW_F16
                                                                                   : 0);
  for (const auto& tuning : tunings_) {
    vkbench_plan plan;
    try {
      if (const auto refusal = tuning->find((fused ? site.fused_case : site.case_text).c_str(), flags, plan)) {
        offer.lack = *refusal == VKBENCH_NEEDS_CLASS ? "its winner is of a looser precision class"
                                                     : vkbench_refusal_text(*refusal);
        if (*refusal == VKBENCH_LACKS_FEATURE) say(offer.lack + "; the engine's own shader runs in its place");
        continue;
      }
    } catch (const lookup::Fault& fault) {
      // The table is from before the op had one of the case's keys.
      offer.lack = fault.status == VKBENCH_ERROR_CASE ? vkbench_refusal_text(VKBENCH_NO_FAMILY) : fault.what();
      if (fault.status != VKBENCH_ERROR_CASE)
        say(fmt::format("{}; the engine's own shader runs in its place", fault.what()));
      continue;
    }
    const std::string label = *plan.config != 0 ? fmt::format("{} {}", plan.kernel, plan.config) : plan.kernel;
    if (plan.match > (settings_.job == Job::Race ? VKBENCH_MATCH_EXACT : VKBENCH_MATCH_OTHER_DRIVER)) {
      offer.lack = "its winner was tuned on another GPU";
    } else if (plan.result_bytes != site.result_bytes) {
      offer.lack = plan.result_bytes == 0 ? "its table is of format 1; export it again"
                                          : "its result is not of the size that its case has";
    } else if (scratch_of(plan) > kMostScratchBytes) {
      offer.lack = "its winner needs more than 256 MiB of scratch";
    } else if (std::ranges::count(entrants, label, &Contest::Entrant::label) == 0) {
      offer.substitutes.push_back(from_plan(plan));
      // As a share of its tuned time, since a program's first tokens meet a clock that is still rising. A neighbour's
      // time is of another shape.
      const bool skips_lead = fused || (site.reads_conversion && settings_.fuses);
      entrants.push_back({label, plan.pass_count > 1 ? kMarginOfPasses : kMargin,
                          skips_lead ? kLeadUs / std::max(plan.median_us, 2 * kLeadUs) : 0,
                          plan.match == VKBENCH_MATCH_EXACT ? INFINITY : kLeadUs});
    }
  }
}

std::vector<Config> Offers::constants_for(const Site& site) const {
  if (settings_.job != Job::Race) {
    const lookup::EngineConstants* found = nullptr;
    const std::string wanted = without_tokens(site.case_text, *site.rule);
    for (const lookup::EngineConstants& stored : tunings_.front()->engine_constants()) {
      if (stored.digest != site.shader->digest || without_tokens(stored.case_text, *site.rule) != wanted) continue;
      if (!found || stored.case_text == site.case_text) found = &stored;
      if (found->case_text == site.case_text) break;
    }
    if (!found) return {};
    Config constants;
    for (size_t i = 0; i < std::min(found->names.size(), found->values.size()); ++i)
      constants[found->names[i]] = found->values[i];
    return {constants};
  }
  if (!settings_.retuned.contains(site.case_text)) return {};
  std::vector<Config> all{{}};
  for (const auto& [name, values] : site.rule->tunable) {
    for (Config some : std::exchange(all, {})) {
      for (const int64_t value : values) {
        some[name] = value;
        all.push_back(some);
      }
    }
  }
  return all;
}

Offer Offers::offer_for(const Site& site, const Dispatch& dispatch) {
  Offer offer;
  offer.lack = site.is_op() ? "nothing is tuned for it" : site.problem;
  if (!site.is_op()) return offer;
  std::vector<Contest::Entrant> entrants;
  if (!site.fused_case.empty()) add_plans(site, true, offer, entrants);
  add_plans(site, false, offer, entrants);
  const size_t plans = entrants.size();
  for (const Config& constants : constants_for(site)) {
    if (settings_.job == Job::Race && entrants.size() - plans == settings_.most_retunings) break;
    auto substitute = with_constants(site, dispatch, constants);
    if (!substitute) continue;
    entrants.push_back({substitute->kernel, kMargin});
    offer.substitutes.push_back(std::move(*substitute));
  }
  if (entrants.empty()) return offer;

  std::string key = fmt::format("{:x} {} {} {}", site.shader->digest, site.in_parts, site.result.offset != 0,
                                settings_.job == Job::Race ? site.case_text : site.family);
  std::vector<Config> constants;
  for (const Substitute& substitute : offer.substitutes) {
    constants.push_back(substitute.constants);
    for (const vkbench_pass& pass : substitute.passes) key += fmt::format(" {:x}", pass.pipeline_key);
  }
  if (heats_.size() >= kMostHeats) heats_.clear();
  std::shared_ptr<Heat>& heat = heats_[key];
  const size_t samples = settings_.force ? 0 : settings_.job == Job::Race ? kRacingSamples : kServingSamples;
  if (!heat)
    heat = std::make_shared<Heat>(Heat{Contest(std::move(entrants), samples), site.shader->name, site.shader->digest,
                                       site.case_text, site.precision, std::move(constants)});
  offer.heat = heat;
  return offer;
}

}  // namespace vkb::layer
