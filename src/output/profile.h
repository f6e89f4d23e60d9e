#pragma once

#include <nlohmann/json_fwd.hpp>

#include "output/run_report.h"

// Where a program's GPU time goes, and what tuning makes of it.
namespace vkb {

// As much as the layer knows of a device.
struct SeenDevice {
  std::string name;
  int64_t vendor_id = 0;
  int64_t device_id = 0;

  bool operator==(const SeenDevice&) const = default;
};

// One shader at one shape.
struct ProfileRow {
  // A median leaves out warm-up.
  double time_us() const { return static_cast<double>(calls) * median_us; }

  SeenDevice device;
  std::string name;
  std::string case_text;  // Empty for a shader that vkbench does not know.
  std::array<uint32_t, 3> groups{};
  uint64_t calls = 0;
  double median_us = 0;
  Precision precision = Precision::F32;
  std::string tokens = {};               // The key that counts them, if the op has one.
  std::vector<std::string> varies = {};  // The keys that change from one run of the program to the next.
  std::optional<Case> shape = {};        // Where vkbench has an op for the case.
  std::optional<Case> fused = {};        // With a dispatch that some of its calls follow.
  Throughput rate = {};
  double tuned_us = 0;  // Of the stored winner.
};

struct Profile {
  double total_us() const;

  std::vector<ProfileRow> rows;  // The most time first.
  uint64_t untimed = 0;          // Dispatches.
};

// Those of a case without the keys that are at their defaults, but with all its sizes.
std::string telling_settings(const std::string& case_text);

std::string profile_text(const Profile& profile);
nlohmann::json profile_json(const Profile& profile);

// What became of one row in a race against the engine's own dispatch.
struct Gain {
  ProfileRow row;
  std::string winner = {};  // Empty for the engine's own.
  double ratio = 1;         // The engine's time over the winner's.
  bool is_covered = false;  // A substitute passed its check.
};

std::string gains_text(const std::vector<Gain>& gains);
nlohmann::json gains_json(const std::vector<Gain>& gains);

}  // namespace vkb
