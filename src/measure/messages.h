#pragma once

#include <cstring>

#include "base/messages.h"
#include "measure/runner.h"
#include "plan/sources_json.h"

// What passes between a parent and its worker.
namespace vkb {

inline void to_json(Json& json, const Program& program) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(program.spirv.data());
  json = Json::array({Json::binary({bytes, bytes + program.spirv.size() * sizeof(uint32_t)}), program.entry,
                      program.constants, program.subgroup_size, program.binding_count, program.push_bytes,
                      program.robust, program.asks_lengths, Json::array()});
  for (const vkbench_form& form : program.forms) json.back().push_back(form_words(form));
}

inline void from_json(const Json& json, Program& program) {
  const auto& bytes = json.at(0).get_binary();
  program = {std::vector<uint32_t>(bytes.size() / sizeof(uint32_t)),
             json.at(1),
             json.at(2),
             json.at(3),
             json.at(4),
             json.at(5),
             json.at(6)};
  program.asks_lengths = json.at(7);
  for (const Json& form : json.at(8))
    program.forms.push_back(std::bit_cast<vkbench_form>(form.get<decltype(form_words({}))>()));
  std::memcpy(program.spirv.data(), bytes.data(), bytes.size());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pass, shader, program, bindings, push, groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, precision, scratch, passes, zeroed, in_place, overwritten, instrumented,
                                   updated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, status, reason, nmse, samples_us, batch, canary)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Built, outcome, passes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, case_text, input_kind, seed, sparse)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckRequest, on_device, repeats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingRequest, cache, samples, sample_us, batch, hopeless_us)

}  // namespace vkb
