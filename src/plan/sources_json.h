#pragma once

#include "base/json.h"
#include "plan/sources.h"

// Sources as a message between processes.
namespace vkb {

inline Json to_binary(std::string_view bytes) { return Json::binary({bytes.begin(), bytes.end()}); }
inline std::string from_binary(const Json& json) { return {json.get_binary().begin(), json.get_binary().end()}; }

inline void to_json(Json& json, const Sources& sources) {
  json = Json::array({sources.manifest, Json::object(), sources.folder.string(), sources.on_disk});
  for (const auto& [path, content] : sources.files) json[1][path] = to_binary(content);
}

inline void from_json(const Json& json, Sources& sources) {
  sources = {json.at(0), {}, json.at(2).get<std::string>(), json.at(3)};
  for (const auto& [path, content] : json.at(1).items()) sources.files[path] = from_binary(content);
}

}  // namespace vkb
