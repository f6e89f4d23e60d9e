#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/outcome.h"

namespace vkb::layer {

enum class Job { Serve, Profile, Race, Capture };

struct Settings {
  Job job = Job::Serve;
  std::vector<std::string> tables;
  std::optional<Precision> precision;  // Nothing: that of the dispatch that is replaced.
  bool force = false;
  bool fuses = true;
  bool replicates = true;
  std::string summary;
  std::string rules;  // A file in place of the built-in ones.

  std::string folder;
  bool trace = false;
  std::string match;
  uint64_t skip = 0;
  // In a race: the cases at which the engine's shaders get other constants, and how long the driver may compile those.
  std::set<std::string> retuned;
  double building_seconds = 0;
  size_t most_retunings = 0;  // At one case.
};

// From the environment. Throws for a value that makes no sense.
Settings read_settings();

// On standard error, once however often it is asked.
void say(const std::string& line);

}  // namespace vkb::layer
