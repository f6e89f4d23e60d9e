#pragma once

#include "jobs/engine/guest.h"
#include "output/profile.h"
#include "store/database.h"

namespace vkb {

// A case of an engine's that vkbench tunes.
struct Target {
  Question question;
  Precision precision = Precision::F32;  // The loosest that may replace it.
  double time_us = 0;
  std::string tokens;
  std::vector<std::string> varies;
};

// Runs the program with the targets' finalists, and its own shaders with other constants, taking turns beside its
// dispatches. Stores the constants that won, and any finalist that was faster in place than the winner.
std::vector<Gain> race_in_place(Database& database, const DeviceInfo& device, const std::vector<Target>& targets,
                                const Profile& profile, Visit::Request request);

// What `exec` would serve of the target's stored choice.
std::optional<Measured> served_variant(Database& database, const Target& target);

}  // namespace vkb
