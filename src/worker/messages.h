#pragma once

#include <cstring>

#include "core/json.h"
#include "kernel/sources.h"
#include "worker/runner.h"

// What passes between a parent and its worker: MessagePack, each message after its length. Both sides are one binary,
// so the form has no version.
namespace vkb {

inline constexpr int kRequestDescriptor = 0;
// Not standard output, where drivers and layers print.
inline constexpr int kReplyDescriptor = 3;

inline void to_json(Json& json, const Program& program) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(program.spirv.data());
  json = Json::array({Json::binary({bytes, bytes + program.spirv.size() * sizeof(uint32_t)}), program.entry,
                      program.constants, program.subgroup_size, program.binding_count, program.push_bytes,
                      program.robust});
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
  std::memcpy(program.spirv.data(), bytes.data(), bytes.size());
}

inline void to_json(Json& json, const Sources& sources) {
  json = Json::array({sources.manifest, Json::object(), sources.folder.string(), sources.on_disk});
  for (const auto& [path, content] : sources.files) json[1][path] = Json::binary({content.begin(), content.end()});
}

inline void from_json(const Json& json, Sources& sources) {
  sources = {json.at(0), {}, json.at(2).get<std::string>(), json.at(3)};
  for (const auto& [path, content] : json.at(1).items()) {
    sources.files[path].assign(content.get_binary().begin(), content.get_binary().end());
  }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pass, shader, program, bindings, push, groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, precision, scratch, passes, zeroed, in_place, overwritten)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, status, reason, nmse, samples_us, batch, canary, overflows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, case_text, input_kind, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckRequest, on_device, repeats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingRequest, cache, samples, sample_us, batch, hopeless_us)

inline std::string frame(const Json& message) {
  std::string body;
  Json::to_msgpack(message, body);
  const uint64_t length = body.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + body;
}

// Removes the first message from `received`, if all of it has arrived.
inline std::optional<Json> take_message(std::string& received) {
  uint64_t length = 0;
  if (received.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, received.data(), sizeof length);
  if (received.size() - sizeof length < length) return std::nullopt;
  Json message = Json::from_msgpack(received.substr(sizeof length, length));
  received.erase(0, sizeof length + length);
  return message;
}

}  // namespace vkb
