#include "output/table_formats.h"

#include "base/json.h"
#include "base/text.h"
#include "plan/translation.h"
#include "store/table_writer.h"

namespace vkb {
namespace {

using lookup::Contents;
using lookup::Entry;
using lookup::Family;
using lookup::Recipe;

TableLine line_of(const Contents& contents, const lookup::Audience& audience, const Family& family,
                  const Entry& entry) {
  const Recipe& recipe = contents.recipes.at(entry.recipes.front());
  return {audience_title(audience),  entry.tuned_case, name_of(entry.won),
          range_text(family, entry), recipe.kernel,    recipe.config,
          entry.median_us,           entry.nmse,       recipe.weakly_verified ? "default" : "reference",
          entry.worst_slowdown};
}

Json recipe_json(const Recipe& recipe, const lookup::OpKeys& op) {
  const std::vector<std::string> formulas = formula_texts(recipe, op);
  const auto texts = [&](const auto& values) {
    Json list = Json::array();
    for (const uint16_t value : values) list.push_back(formulas.at(value));
    return list;
  };
  Json json = Json::parse(recipe.details);
  const Json scratch_names = std::exchange(json["scratch"], Json::object());
  for (size_t i = 0; i < recipe.scratch.size(); ++i) {
    json["scratch"][scratch_names.at(i).get<std::string>()] = {{"bytes", formulas.at(recipe.scratch[i])},
                                                               {"zeroed", (recipe.zeroed >> i & 1) != 0}};
  }
  for (size_t i = 0; i < recipe.passes.size(); ++i) {
    const lookup::PassFormula& pass = recipe.passes[i];
    Json constants = Json::object();
    for (size_t j = 0; j < pass.constants.size(); ++j)
      constants[std::to_string(pass.constant_ids[j])] = formulas.at(pass.constants[j]);
    json["passes"].at(i).update({{"entry", pass.entry},
                                 {"subgroup_size", pass.subgroup_size},
                                 {"constants", constants},
                                 {"push", texts(pass.push)},
                                 {"groups", texts(pass.groups)}});
  }
  json.update({{"when", texts(recipe.guards)}, {"in_place", recipe.in_place}, {"overwritten", recipe.overwritten}});
  json.erase("config");
  return json;
}

Json entry_json(const Contents& contents, const lookup::Audience& audience, const Family& family, const Entry& entry) {
  const TableLine line = line_of(contents, audience, family, entry);
  Json json{{"case", line.case_text},
            {"precision", line.precision},
            {"kernel", line.kernel},
            {"config", Json::parse(contents.recipes[entry.recipes.front()].details).at("config")},
            {"median_us", line.median_us},
            {"nmse", line.nmse},
            {"overflows", false},
            {"verified", line.verified},
            {"worst_slowdown", line.worst_slowdown},
            {"devices", entry.devices},
            {"max_tensor_bytes", entry.max_bytes},
            {"range", Json::object()}};
  const std::vector<SlotName> names = slot_names(family.op);
  for (size_t axis = 0; axis < family.axes.size(); ++axis) {
    const lookup::Span& span = entry.spans[axis];
    if (span.low < span.high) json["range"][names[family.axes[axis]].text()] = {span.low, span.high};
  }
  for (const uint32_t recipe : entry.recipes) json["plans"].push_back(recipe_json(contents.recipes[recipe], family.op));
  return json;
}

}  // namespace

std::string table_export(const Contents& contents) {
  std::vector<TableLine> lines;
  for (const lookup::Section& section : contents.sections) {
    for (const Family& family : section.families) {
      for (const Entry& entry : family.entries) lines.push_back(line_of(contents, section.audience, family, entry));
    }
  }
  return table_file_bytes(contents, lines);
}

std::string json_export(const Contents& contents) {
  Json json{{"schema", 1}, {"tables", Json::array()}};
  for (const auto& [audience, families, failures, constants] : contents.sections) {
    Json table{{"for", std::array{"device", "architecture", "vendor"}.at(static_cast<size_t>(audience.kind))},
               {"title", audience_title(audience)},
               {"vendor_id", audience.vendor_id},
               {"driver_id", audience.driver_id},
               {"architecture", audience.architecture},
               {"entries", Json::array()}};
    if (audience.kind == lookup::Audience::Kind::Device)
      table.update({{"device_id", audience.device_id}, {"name", audience.name}, {"driver", audience.driver_text}});
    for (const Family& family : families) {
      for (const Entry& entry : family.entries)
        table["entries"].push_back(entry_json(contents, audience, family, entry));
    }
    json["tables"].push_back(std::move(table));
  }
  return to_json_text(json, 1) + "\n";
}

}  // namespace vkb
