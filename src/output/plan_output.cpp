#include "output/plan_output.h"

#include "base/plan.h"
#include "base/text.h"
#include "output/results_json.h"
#include "output/table.h"

namespace vkb {

namespace {

Json forms_json(const vkbench_pass& pass) {
  Json forms = Json::array();
  for (const vkbench_form& form : std::span(pass.forms, pass.binding_count)) {
    Json& json = forms.emplace_back(Json{{"descriptor_type", form.descriptor}, {"cleared", form.cleared != 0}});
    const uint32_t* words = pass.push + form.first_word;
    if (form.words == VKBENCH_VALUES) json["values"] = std::vector(words, words + form.bytes / 4);
    if (form.words == VKBENCH_ADDRESS) json["address_word"] = form.first_word;
    if (form.words == VKBENCH_EXTENT)
      json.update({{"extent", std::vector(words, words + 3)}, {"format", form.format}, {"view_type", form.view_type}});
    if (form.descriptor <= kCombinedImage) json.update({{"filter", form.filter}, {"address_mode", form.edge}});
  }
  return forms;
}

}  // namespace

Json plan_json(const vkbench_plan& plan) {
  Json json = Json::parse(plan.details);
  const Json scratch_names = std::exchange(json["scratch"], Json::object());
  json["zeroed"] = Json::array();
  for (size_t i = 0; i < plan.scratch_count; ++i) {
    json["scratch"][scratch_names.at(i).get<std::string>()] = plan.scratch[i].bytes;
    if (plan.scratch[i].zeroed != 0) json["zeroed"].push_back(scratch_names.at(i));
  }
  for (size_t i = 0; i < plan.pass_count; ++i) {
    const vkbench_pass& pass = plan.passes[i];
    Json constants = Json::object();
    for (size_t j = 0; j < pass.constant_count; ++j)
      constants[std::to_string(pass.constant_ids[j])] = pass.constant_values[j];
    json["passes"].at(i).update({{"constants", constants},
                                 {"subgroup_size", pass.subgroup_size},
                                 {"spirv_bytes", pass.spirv_bytes},
                                 {"push", std::vector(pass.push, pass.push + pass.push_bytes / 4)},
                                 {"groups", pass.groups}});
    if (pass.forms) json["passes"].at(i)["forms"] = forms_json(pass);
  }
  json.update({{"kernel", plan.kernel},
               {"precision", plan.is_i8 != 0    ? "i8"
                             : plan.is_f16 != 0 ? "f16"
                                                : "f32"},
               {"match", vkbench_match_name(plan.match)},
               {"tuned_case", plan.tuned_case},
               {"median_us", plan.median_us},
               {"nmse", plan.nmse},
               {"overflows", plan.overflows != 0},
               {"verified", plan.weakly_verified != 0 ? "default" : "reference"},
               {"worst_slowdown", plan.worst_slowdown},
               {"devices", plan.devices},
               {"status", "ok"},
               {"in_place", plan.in_place < 0 ? Json() : Json(fmt::format("src{}", plan.in_place))},
               {"overwrites", Json::array()}});
  for (size_t i = 0; i < 32; ++i) {
    if ((plan.overwritten >> i & 1) != 0) json["overwrites"].push_back(fmt::format("src{}", i));
  }
  return json;
}

std::string plan_text(const Json& json) {
  const auto word = [&](const char* key) { return json.at(key).get<std::string>(); };
  std::string text = fmt::format("{}\n{} µs, NMSE {:.1e}, class {}, match {}, on {}\n",
                                 trim(word("kernel") + " " + to_text(json.at("config").get<Config>())),
                                 short_number(json.at("median_us")), json.at("nmse").get<double>(), word("precision"),
                                 word("match"), json.at("device").at("name").get<std::string>());
  if (word("match") != "exact" && word("tuned_case") != word("case"))
    text += fmt::format("Tuned and timed at {}\n", word("tuned_case"));
  if (word("match") == "architecture" || word("match") == "vendor") {
    text += fmt::format("Not verified on this device. On the {} measured, at worst {:.2f} times the best\n",
                        json.at("devices").get<int>(), json.at("worst_slowdown").get<double>());
  }
  if (word("verified") == "default")
    text += "Its op has no reference: it was only compared with its default configuration, which is weaker\n";
  if (!json.at("in_place").is_null())
    text += fmt::format("In place: {} and dst must be one buffer\n", word("in_place"));
  if (!json.at("overwrites").empty()) text += fmt::format("It overwrites {}\n", join(json.at("overwrites"), ", "));
  const Json& zeroed = json.at("zeroed");
  for (const auto& [name, bytes] : json.at("scratch").items()) {
    const bool starts_at_zero = std::find(zeroed.begin(), zeroed.end(), name) != zeroed.end();
    text += fmt::format("Scratch {}: {} bytes{}\n", name, bytes.get<uint64_t>(),
                        starts_at_zero ? ", zero before the first run" : "");
  }
  for (const Json& pass : json.at("passes")) {
    const IntList groups = pass.at("groups");
    text += fmt::format("  {}: {} x {} x {} groups on {}\n", pass.at("shader").get<std::string>(), groups[0], groups[1],
                        groups[2], join(pass.at("bind"), ", "));
  }
  return text;
}

}  // namespace vkb
