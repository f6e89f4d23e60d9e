// The runtime's own text, then a table's contents as its data.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/embedded.h"
#include "base/text.h"
#include "lookup/ready_recipe.h"
#include "lookup/stored_family.h"
#include "ops/registry.h"
#include "output/table_formats.h"
#include "plan/translation.h"

namespace vkb {
namespace {

using lookup::Contents;
using KeyKind = lookup::Key::Kind;

constexpr const char* kOpening =
    R"(/* A vkbench tuning table, written by `vkbench export --format header`. For each op OP that it has:
 *
 *   vkbench_OP shape = vkbench_default_OP();
 *   shape.m = 4096;
 *   vkbench_plan plan;
 *   if (vkbench_choose_OP(&device, &shape, flags, &plan) == VKBENCH_OK) ...
 *
 * The choices are the tables vkbench_entries_N, near the end. Everything is static, so include it in one file. */
#ifndef VKBENCH_TUNING_H
#define VKBENCH_TUNING_H

#include <stddef.h>
#include <stdint.h>

)";

std::string runtime_text() {
  const std::string_view header = embedded_files().at("src/lookup/include/vkbench/lookup.h");
  const size_t begin = header.find("#ifndef VKBENCH_LOOKUP_TYPES");
  std::string text =
      std::string(header.substr(begin, header.find("#endif /* VKBENCH_LOOKUP_TYPES") - begin)) + "#endif\n";
  for (const std::string part : {"operators", "matching", "recipe", "choosing", "built_in_table"}) {
    for (const std::string& line : split_lines(embedded_files().at("src/runtime/" + part + ".h"))) {
      if (!line.starts_with("#include \"")) text.append(line) += '\n';
    }
  }
  return text;
}

class HeaderWriter {
 public:
  explicit HeaderWriter(const Contents& contents) : contents_(contents) {}

  std::string write() && {
    for (const lookup::Module& module : contents_.modules) modules_.push_back(array("uint32_t", module.spirv));
    std::vector<std::string> recipes;
    for (const lookup::Recipe& recipe : contents_.recipes) recipes.push_back(recipe_text(recipe));
    const std::string all_recipes = array("struct vkbench_recipe", recipes, "recipes");
    std::map<std::string, std::pair<lookup::OpKeys, std::vector<std::string>>> ops;
    for (const lookup::Section& section : contents_.sections) {
      for (const lookup::Family& family : section.families) {
        auto& [keys, shelves] = ops[family.op.name];
        if (!shelves.empty() && keys != family.op)
          throw input_error("two ops are named {}, and a header can hold one; choose with --case", keys.name);
        keys = family.op;
        shelves.push_back(shelf_text(section.audience, family, all_recipes));
      }
    }
    for (const auto& [name, op] : ops)
      write_op(op.first, array("struct vkbench_shelf", op.second, "shelves"), op.second.size());
    return std::move(text_);
  }

 private:
  // Defines it, unless an equal one is there, and gives its name.
  template <class Items>
  std::string array(std::string_view type, const Items& items, std::string_view kind = "data") {
    if (std::empty(items)) return "NULL";
    std::string body;
    for (size_t i = 0; const auto& item : items) {
      const bool is_long = kind != "data";
      body += fmt::format("{}{},", is_long ? "\n  " : ++i % 256 == 0 ? "\n" : "", item);
    }
    const auto [known, is_new] =
        names_.try_emplace(std::string(type) + body, fmt::format("vkbench_{}_{}", kind, names_.size()));
    if (is_new) text_ += fmt::format("static {} const {}[] = {{{}}};\n", type, known->second, body);
    return known->second;
  }

  std::string values(const vkbench_values& list) {
    return fmt::format("{{{}, {}}}", list.count, array("uint16_t", std::span(list.at, list.count)));
  }

  // The lowest number has no literal.
  std::string numbers(const std::vector<int64_t>& list) {
    std::vector<std::string> texts;
    for (const int64_t number : list) texts.push_back(number == INT64_MIN ? "INT64_MIN" : std::to_string(number));
    return array("int64_t", texts);
  }

  std::string pass_text(const vkbench_pass_rule& pass, uint32_t module) {
    std::vector<std::string> bindings;
    for (const auto [kind, index] : std::span(pass.bindings, pass.binding_count))
      bindings.push_back(fmt::format("{{{},{}}}", kind, index));
    std::vector<std::string> forms;
    for (const vkbench_form& form : std::span(pass.forms, pass.forms ? pass.binding_count : 0))
      forms.push_back(fmt::format("{{{}}}", fmt::join(form_words(form), ",")));
    return "{" +
           join({modules_.at(module), std::to_string(pass.spirv_bytes), c_string(pass.entry),
                 fmt::format("0x{:016x}u, {}, {}", pass.key, pass.subgroup_size, pass.binding_count),
                 array("vkbench_binding", bindings),
                 array("uint32_t", std::span(pass.constant_ids, pass.constants.count)), values(pass.constants),
                 values(pass.push), values(pass.groups), std::to_string(pass.push_bytes), array("vkbench_form", forms)},
                ", ") +
           "}";
  }

  std::string recipe_text(const lookup::Recipe& recipe) {
    const lookup::ReadyRecipe ready(recipe, nullptr, [&](uint32_t id) -> auto& { return contents_.modules.at(id); });
    const vkbench_recipe& view = ready.view();
    std::vector<std::string> properties;
    for (const std::string& name : recipe.properties) properties.push_back(c_string(name));
    std::vector<std::string> steps;
    for (const auto [op, a, b, c] : std::span(view.steps, view.step_count))
      steps.push_back(fmt::format("{{{},{},{},{}}}", op, a, b, c));
    std::vector<std::string> passes;
    for (size_t i = 0; i < view.pass_count; ++i) passes.push_back(pass_text(view.passes[i], recipe.passes[i].module));
    return "{" +
           join({c_string(view.kernel), c_string(view.config), c_string(view.details),
                 fmt::format("{}, {}, {}, {}, {}, {}", view.precision, view.needed_flags, view.weakly_verified,
                             view.in_place, view.overwritten, view.zeroed),
                 numbers(recipe.numbers), array("const char*", properties), std::to_string(steps.size()),
                 array("struct vkbench_step", steps), "0, NULL", std::to_string(view.total_bytes), values(view.guards),
                 values(view.tensors), values(view.scratch), std::to_string(passes.size()),
                 array("struct vkbench_pass_rule", passes)},
                ", ") +
           "}";
  }

  // Such an entry has no range, and is no default, so its own shape is the only one to ask about.
  bool failed_under_another_driver(const lookup::Audience& audience, const lookup::Entry& entry) const {
    const auto is_this = [&](const lookup::Failure& failure) {
      return failure.variant == contents_.recipes[entry.recipes.front()].variant &&
             failure.case_text == entry.tuned_case;
    };
    return std::ranges::any_of(contents_.sections, [&](const lookup::Section& section) {
      return section.audience.name == audience.name && std::ranges::any_of(section.failures, is_this);
    });
  }

  std::string shelf_text(const lookup::Audience& audience, const lookup::Family& family, const std::string& recipes) {
    const lookup::StoredFamily stored = stored_form(family);
    std::vector<std::string> entries;
    std::set<uint32_t> doubtful;
    for (size_t i = 0; i < stored.entries.size(); ++i) {
      const vkbench_entry& entry = stored.entries[i];
      const lookup::Recipe& first = contents_.recipes[family.entries[i].recipes.front()];
      entries.push_back(fmt::format("/* {}, {}, {} */ {{{}, {}, {}, {}, {}, {}, {}, {}, {}, 0}}",
                                    c_string(family.entries[i].tuned_case), c_string(first.kernel + " " + first.config),
                                    c_string(range_text(family, family.entries[i])), entry.max_bytes, entry.median_us,
                                    entry.nmse, entry.worst_slowdown, entry.case_offset, entry.first_recipe,
                                    entry.devices, entry.recipe_count, entry.won));
      if (failed_under_another_driver(audience, family.entries[i])) doubtful.insert(family.entries[i].recipes.front());
    }
    std::vector<std::string> spans;
    for (const auto [tuned, low, high] : stored.spans) spans.push_back(fmt::format("{{{},{},{}}}", tuned, low, high));
    const vkbench_audience whom = audience.view();
    return fmt::format("/* {} */ {{{{(vkbench_match){}, {}, {}, {}, {}, {}, {}, {}}}, {{",
                       c_string(audience_title(audience)), int{whom.best}, whom.vendor_id, whom.driver_id,
                       c_string(whom.architecture), whom.device_id, c_string(whom.name), whom.driver_version,
                       c_string(whom.driver_text)) +
           join({std::to_string(stored.axes.size()), array("uint8_t", stored.axes),
                 std::to_string(stored.fixed_slots.size()), array("uint8_t", stored.fixed_slots),
                 numbers(stored.fixed_values), std::to_string(entries.size()),
                 array("struct vkbench_entry", entries, "entries"), array("struct vkbench_span", spans),
                 array("uint32_t", stored.recipes),
                 // Not a string, whose length compilers limit.
                 array("char", std::vector<int>(stored.cases.begin(), stored.cases.end())) + "}", recipes,
                 std::to_string(doubtful.size()), array("uint32_t", doubtful)},
                ", ") +
           "}";
  }

  static std::string c_value(const Value& value) {
    if (const auto* list = std::get_if<IntList>(&value)) return fmt::format("{{{}}}", fmt::join(*list, ", "));
    return std::holds_alternative<std::string>(value) ? c_string(to_text(value)) : to_text(value);
  }

  void write_op(const lookup::OpKeys& op, const std::string& shelves, size_t count) {
    std::string fields;
    for (const lookup::Key& key : op.keys) {
      const char* type = key.kind == KeyKind::Word ? "const char*" : key.kind == KeyKind::Real ? "double" : "int64_t";
      fields += fmt::format("  {} {}{};\n", type, key.name,
                            key.kind == KeyKind::List ? fmt::format("[{}]", key.fallback.size()) : "");
    }
    std::vector<std::string> defaults;
    for (const CaseKey& key :
         find_op(op_keys(op_called(op.name).name()) == op ? op_called(op.name).name() : op.name).keys())
      defaults.push_back(c_value(key.fallback));
    std::string slots;
    for (size_t i = 0; const SlotName& slot : slot_names(op)) {
      const char* pattern = slot.kind == KeyKind::Word   ? "vkbench_word_code(shape->{0}, strlen(shape->{0}))"
                            : slot.kind == KeyKind::Real ? "vkbench_bits(shape->{0})"
                                                         : "shape->{0}";
      slots += fmt::format("  slots[{}] = {};\n", i++, fmt::format(fmt::runtime(pattern), slot.text()));
    }
    text_ += fmt::format(R"(
typedef struct vkbench_{0} {{
{1}}} vkbench_{0};

static inline vkbench_{0} vkbench_default_{0}(void) {{
  const vkbench_{0} shape = {{{2}}};
  return shape;
}}

static inline vkbench_status vkbench_choose_{0}(const vkbench_device* device, const vkbench_{0}* shape, uint32_t flags, vkbench_plan* plan) {{
  int64_t slots[VKBENCH_MAX_SLOTS] = {{0}};
{3}  return vkbench_choose_among({4}, {5}, device, slots, flags, plan);
}}
)",
                         op.name, fields, join(defaults, ", "), slots, shelves, count);
  }

  const Contents& contents_;
  std::string text_;
  std::map<std::string, std::string> names_;
  std::vector<std::string> modules_;
};

}  // namespace

std::string header_export(const Contents& contents) {
  return kOpening + runtime_text() + HeaderWriter(contents).write() + "\n#endif\n";
}

}  // namespace vkb
