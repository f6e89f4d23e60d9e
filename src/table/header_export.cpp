#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "core/embedded.h"
#include "core/json.h"
#include "core/text.h"
#include "lookup/nearness.h"
#include "lookup/ready_recipe.h"
#include "ops/registry.h"
#include "table/formula_text.h"
#include "table/table_formats.h"
#include "table/translation.h"

namespace vkb {
namespace {

using lookup::Audience;
using lookup::Contents;
using lookup::Entry;
using lookup::Family;
using lookup::Recipe;
using KeyKind = lookup::Key::Kind;

constexpr const char* kOpening =
    R"(/* A vkbench tuning table, written by `vkbench export --format header`. For each op OP that it has:
 *
 *   vkbench_OP shape = vkbench_default_OP();
 *   shape.m = 4096;
 *   vkbench_plan plan;
 *   if (vkbench_choose_OP(&device, &shape, flags, &plan) == VKBENCH_OK) ...
 *
 * The choices are the tables vkbench_rows_OP. Before them stand their ranges and dispatch rules, and before those the
 * SPIR-V. Everything is static, so include it in one file. */
#ifndef VKBENCH_TUNING_H
#define VKBENCH_TUNING_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

)";

std::string library_types() {
  const std::string_view header = embedded_files().at("src/lookup/include/vkbench/lookup.h");
  const size_t begin = header.find("#ifndef VKBENCH_LOOKUP_TYPES");
  return std::string(header.substr(begin, header.find("#endif /* VKBENCH_LOOKUP_TYPES") - begin)) + "#endif\n\n";
}

std::string module_text(const lookup::Module& module, size_t index) {
  std::string text = fmt::format("static const uint32_t vkbench_spirv_{}[] = {{", index);
  for (size_t i = 0; i < module.spirv.size(); ++i)
    text += fmt::format("{}{},", i % 256 == 0 ? "\n" : "", module.spirv[i]);
  return text + "};\n";
}

std::string audience_text(const Audience& audience, size_t index) {
  if (audience.kind == Audience::Kind::Vendor) {
    return fmt::format(
        "static const vkbench_audience vkbench_for_{} = {{VKBENCH_MATCH_VENDOR, 0x{:04x}, {}, 0, 0, NULL, NULL, 0, "
        "NULL}};\n",
        index, audience.vendor_id, audience.driver_id);
  }
  lookup::Device device = lookup_device(Json::parse(audience.description));
  std::string ranges;
  if (audience.kind == Audience::Kind::Device)
    ranges = fmt::format("{{0x{0:04x}, 0x{0:04x}}}, ", audience.device_id & 0xFFFF);
  // An architecture's IDs begin and end at multiples of 128.
  bool inside = false;
  for (int64_t id = 0; audience.kind == Audience::Kind::Architecture && id <= 0x10000; id += 128) {
    device.properties["device_id"] = id;
    if ((id < 0x10000 && device.architecture() == audience.architecture) == inside) continue;
    ranges += inside ? fmt::format("0x{:04x}}}, ", id - 1) : fmt::format("{{0x{:04x}, ", id);
    inside = !inside;
  }
  return fmt::format(
      "static const uint16_t vkbench_ids_{0}[][2] = {{{1}{{1, 0}}}};\n"
      "static const vkbench_audience vkbench_for_{0} = {{{2}, 0x{3:04x}, {4}, {5}, {6}, vkbench_ids_{0}, {7}, {8}, "
      "{9}}};\n",
      index, ranges, audience.kind == Audience::Kind::Device ? "VKBENCH_MATCH_EXACT" : "VKBENCH_MATCH_ARCHITECTURE",
      audience.vendor_id, audience.driver_id, device.property("min_subgroup_size"),
      device.property("max_subgroup_size"), c_string(audience.name), audience.driver_version,
      c_string(audience.driver_text));
}

std::string c_value(const Value& value) {
  if (const auto* list = std::get_if<IntList>(&value)) return fmt::format("{{{}}}", fmt::join(*list, ", "));
  return std::holds_alternative<std::string>(value) ? c_string(to_text(value)) : to_text(value);
}

std::string case_type_text(const lookup::OpKeys& op) {
  std::string fields;
  for (const lookup::Key& key : op.keys) {
    const char* type = key.kind == KeyKind::Word ? "const char*" : key.kind == KeyKind::Real ? "double" : "int64_t";
    fields += fmt::format("  {} {}{};\n", type, key.name,
                          key.kind == KeyKind::List ? fmt::format("[{}]", key.fallback.size()) : "");
  }
  std::vector<std::string> defaults;
  for (const CaseKey& key : find_op(op.name).keys()) defaults.push_back(c_value(key.fallback));
  return fmt::format(
      "\ntypedef struct vkbench_{0} {{\n{1}}} vkbench_{0};\n\nstatic inline vkbench_{0} vkbench_default_{0}(void) {{\n"
      "  const vkbench_{0} shape = {{{2}}};\n  return shape;\n}}\n",
      op.name, fields, join(defaults, ", "));
}

std::string pass_text(const Contents& contents, const lookup::PassFormula& pass, size_t index,
                      const FormulaText& formulas) {
  std::vector<std::string> bindings;
  for (size_t i = 0; i < pass.binding_kinds.size(); ++i) {
    bindings.push_back(fmt::format(
        "{{{}, {}}}", std::array{"VKBENCH_SOURCE", "VKBENCH_RESULT", "VKBENCH_SCRATCH"}.at(pass.binding_kinds[i]),
        pass.binding_indices[i]));
  }
  std::string text = fmt::format(
      "  {{\n    static const vkbench_binding bindings[] = {{{}}};\n    static const uint32_t ids[] = {{{}}};\n"
      "    vkbench_pass* s = &p->passes[{}];\n    s->spirv = vkbench_spirv_{}; s->spirv_bytes = {}; s->entry = {}; "
      "s->subgroup_size = {};\n"
      "    s->bindings = bindings; s->binding_count = {}; s->constant_ids = ids; s->constant_count = {}; s->push_bytes "
      "= {};\n",
      join(bindings, ", "), pass.constant_ids.empty() ? "0" : fmt::format("{}", fmt::join(pass.constant_ids, ", ")),
      index, pass.module, contents.modules[pass.module].spirv.size() * sizeof(uint32_t), c_string(pass.entry),
      pass.subgroup_size, bindings.size(), pass.constants.size(), pass.push.size() * sizeof(uint32_t));
  const auto assign = [&](const char* field, const auto& values) {
    for (size_t i = 0; i < values.size(); ++i)
      text += fmt::format("    s->{}[{}] = (uint32_t)({});\n", field, i, formulas.of(values[i]));
  };
  assign("constant_values", pass.constants);
  assign("push", pass.push);
  assign("groups", pass.groups);
  return text + fmt::format("    vkbench_finish_pass(s, 0x{:016x}u);\n  }}\n",
                            lookup::pipeline_seed(pass, contents.modules[pass.module]));
}

std::string recipe_text(const Contents& contents, uint32_t index, const lookup::OpKeys& op) {
  const Recipe& recipe = contents.recipes[index];
  const FormulaText formulas(recipe, op, FormulaText::Language::C);
  std::string text = fmt::format(
      "\nstatic int vkbench_recipe_{0}(const vkbench_device* d, const void* shape, int64_t max_bytes, uint32_t flags, "
      "vkbench_plan* p) {{\n"
      "  const vkbench_{1}* c = (const vkbench_{1}*)shape;\n  (void)c, (void)flags;\n",
      index, op.name);
  if (recipe.zeroed != 0) text += "  if (!(flags & VKBENCH_ALLOW_ZEROED_SCRATCH)) return 0;\n";
  if (recipe.changes_inputs) text += "  if (!(flags & VKBENCH_ALLOW_OVERWRITE)) return 0;\n";
  for (const std::string& definition : formulas.definitions()) text += "  " + definition + "\n";
  text += fmt::format("  if (({}) > max_bytes) return 0;\n", formulas.of(recipe.tensor_bytes));
  for (const uint16_t guard : recipe.guards) text += fmt::format("  if (({}) == 0) return 0;\n", formulas.of(guard));
  text += fmt::format(
      "  p->kernel = {}; p->config = {};\n  p->details = {};\n"
      "  p->is_f16 = {:d}; p->is_i8 = {:d}; p->weakly_verified = {:d}; p->in_place = {}; p->overwritten = {}; "
      "p->scratch_count = {}; "
      "p->pass_count = {};\n",
      c_string(recipe.kernel), c_string(recipe.config), c_string(recipe.details),
      recipe.precision == lookup::PrecisionClass::F16, recipe.precision == lookup::PrecisionClass::I8,
      recipe.weakly_verified, recipe.in_place, recipe.overwritten, recipe.scratch.size(), recipe.passes.size());
  for (size_t i = 0; i < recipe.scratch.size(); ++i) {
    text += fmt::format("  p->scratch[{0}].bytes = (uint64_t)({1}); p->scratch[{0}].zeroed = {2};\n", i,
                        formulas.of(recipe.scratch[i]), recipe.zeroed >> i & 1);
  }
  for (size_t i = 0; i < recipe.passes.size(); ++i) text += pass_text(contents, recipe.passes[i], i, formulas);
  return text + "  return 1;\n}\n";
}

std::string workgroups_function(const Recipe& recipe, uint32_t index, const lookup::OpKeys& op) {
  const FormulaText formulas(recipe, op, FormulaText::Language::InlineC);
  std::string count = "(int64_t)1";
  if (const lookup::PassFormula* pass = lookup::main_pass(recipe)) {
    for (const uint16_t value : pass->groups) count += " * (" + formulas.of(value) + ")";
  }
  return fmt::format(
      "\nstatic int64_t vkbench_workgroups_{}(const vkbench_device* d, const vkbench_{}* c) {{\n  (void)d, (void)c;\n"
      "  return {};\n}}\n",
      index, op.name, count);
}

std::string range_function(const Family& family, const Entry& entry, const std::string& name) {
  const std::vector<SlotName> slots = slot_names(family.op);
  const Case tuned = parse_case(entry.tuned_case);
  std::vector<std::string> tests;
  for (size_t i = 0; i < family.fixed_slots.size(); ++i) {
    const SlotName& slot = slots[family.fixed_slots[i]];
    const std::string value =
        slot.kind == KeyKind::List ? std::to_string(family.fixed_values[i]) : c_value(tuned.value(slot.key));
    tests.push_back(slot.kind == KeyKind::Word ? fmt::format("strcmp(c->{}, {}) == 0", slot.key, value)
                                               : fmt::format("c->{} == {}", slot.text(), value));
  }
  const std::string count = fmt::format("vkbench_workgroups_{}", entry.recipes.front());
  std::string tuned_sizes;
  std::string locals = fmt::format("\n  const int64_t workgroups = {}(d, c);", count);
  std::vector<std::string> distances{fmt::format("vkbench_regrouping(workgroups, {}(d, &tuned))", count)};
  for (size_t axis = 0; axis < family.axes.size(); ++axis) {
    const auto [middle, low, high] = entry.spans[axis];
    const std::string size = slots[family.axes[axis]].text();
    tests.push_back(fmt::format("vkbench_between(c->{}, {}, {})", size, low, high));
    if (low == high) continue;
    tuned_sizes += fmt::format(" tuned.{} = {};", size, middle);
    distances.push_back(fmt::format("vkbench_apart(c->{0}, tuned.{0})", size));
    if (middle != 1) continue;
    locals += fmt::format("\n  vkbench_{0} one_{1} = *c; one_{1}.{2} = 1;", family.op.name, axis, size);
    distances.push_back(
        fmt::format("(c->{} > 1 ? vkbench_looping(workgroups, {}(d, &one_{})) : 0)", size, count, axis));
  }
  return fmt::format(
      "\nstatic int64_t {0}(const vkbench_device* d, const void* shape) {{\n  const vkbench_{1}* c = (const "
      "vkbench_{1}*)shape;\n  if (!({2})) "
      "return -1;\n  vkbench_{1} tuned = *c;{3}\n  return {4};\n}}\n",
      name, family.op.name, join(tests, " && "), tuned_sizes + locals, join(distances, " + "));
}

// Such an entry has no range, and is no default, so its own shape is the only one to ask about.
bool failed_there(const Contents& contents, const Audience& audience, const Entry& entry) {
  const auto is_this = [&](const lookup::Failure& failure) {
    return failure.variant == contents.recipes[entry.recipes.front()].variant && failure.case_text == entry.tuned_case;
  };
  return std::ranges::any_of(contents.sections, [&](const lookup::Section& section) {
    return section.audience.name == audience.name && std::ranges::any_of(section.failures, is_this);
  });
}

std::string op_text(const Contents& contents, const lookup::OpKeys& op) {
  std::set<uint32_t> written;
  std::set<uint32_t> counted;
  std::string text = case_type_text(op);
  std::string rows;
  size_t count = 0;
  for (size_t section = 0; section < contents.sections.size(); ++section) {
    for (const Family& family : contents.sections[section].families) {
      if (family.op.name != op.name) continue;
      for (const Entry& entry : family.entries) {
        const std::string name = fmt::format("vkbench_{}_{}", op.name, count++);
        std::string recipes;
        for (const uint32_t recipe : entry.recipes) {
          if (written.insert(recipe).second) text += recipe_text(contents, recipe, op);
          recipes += fmt::format("vkbench_recipe_{}, ", recipe);
        }
        const Recipe& first = contents.recipes[entry.recipes.front()];
        if (counted.insert(entry.recipes.front()).second) text += workgroups_function(first, entry.recipes.front(), op);
        text += range_function(family, entry, name + "_range");
        text += fmt::format("static const vkbench_recipe {}_recipes[] = {{{}NULL}};\n", name, recipes);
        rows += fmt::format(
            "  /* {}, {}, {} */\n  {{&vkbench_for_{}, {}, {}, {:d}, {}, {}, {}, {}, {}, {}_range, "
            "{}_recipes}},\n",
            c_string(audience_title(contents.sections[section].audience)), c_string(first.kernel + " " + first.config),
            c_string(range_text(family, entry)), section, c_string(entry.tuned_case), static_cast<int>(entry.won),
            failed_there(contents, contents.sections[section].audience, entry), entry.median_us, entry.nmse,
            entry.worst_slowdown, entry.devices, entry.max_bytes, name, name);
      }
    }
  }
  return text + fmt::format(
                    "\nstatic const vkbench_row vkbench_rows_{0}[] = {{\n{1}}};\n\n"
                    "static inline vkbench_status vkbench_choose_{0}(const vkbench_device* device, const vkbench_{0}* "
                    "shape, uint32_t flags, vkbench_plan* plan) {{\n"
                    "  return vkbench_choose(vkbench_rows_{0}, {2}, device, shape, flags, plan);\n}}\n",
                    op.name, rows, count);
}

}  // namespace

std::string header_export(const Contents& contents) {
  std::string text = kOpening + library_types();
  text += fmt::format("enum {{ vkbench_beyond_one = {} }}; /* What growing from 1 adds to a distance. */\n\n",
                      lookup::kBeyondOne);
  text += std::string(embedded_files().at("src/table/header_runtime.inc")) + "\n";
  for (size_t i = 0; i < contents.modules.size(); ++i) text += module_text(contents.modules[i], i);
  std::map<std::string, lookup::OpKeys> ops;
  for (size_t i = 0; i < contents.sections.size(); ++i) {
    if (!contents.sections[i].families.empty()) text += "\n" + audience_text(contents.sections[i].audience, i);
    for (const Family& family : contents.sections[i].families) ops.emplace(family.op.name, family.op);
  }
  for (const auto& [name, op] : ops) text += op_text(contents, op);
  return text + "\n#endif\n";
}

}  // namespace vkb
