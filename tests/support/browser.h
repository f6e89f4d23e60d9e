#pragma once

#include <optional>

#include "base/json.h"

namespace vkb::test {

// A walk through a report, in a frame of its own. data/page_tour.js has the actions and what is noted at each stop.
struct Tour {
  std::string name;
  std::string html;
  std::string stops;  // JSON.
  int width = 1280;
  bool dark = false;         // What the system prefers.
  std::string address = {};  // From '#' on.
};

// If it is on PATH.
std::optional<std::filesystem::path> find_browser(const std::string& family);

// All in one launch, and one after another, since frames share the focus and Back. By each tour's name: {"errors":
// [...], "seen": {STOP: {...}}}.
Json take_tours(const std::filesystem::path& browser, const std::vector<Tour>& tours);

}  // namespace vkb::test
