#pragma once

#include <functional>

#include <optional>
#include <vector>
#include "lookup/contents.h"
#include "store/table_rows.h"

// Which variants of a database go into a table, and for whom.
namespace vkb {

struct TableRequest {
  CacheMode cache = CacheMode::Warm;
  std::optional<Precision> precision = {};
  std::function<bool(const DeviceInfo&)> wants_device = [](const DeviceInfo&) { return true; };
  std::function<bool(const std::string&)> wants_case = [](const std::string&) { return true; };
  // SPIR-V is compiled anew for a table, so another compiler's verdicts are not about it. For showing, not for
  // shipping.
  bool trust_other_compilers = false;
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

// A variant for one case and class.
struct Pick {
  Case shape;
  Precision won = Precision::F32;
  Measured variant;
  double worst_slowdown = 1;
  size_t devices = 1;
};

struct Selection {
  lookup::Audience audience;
  std::vector<DeviceInfo> devices;  // Those whose results it rests on.
  // For each case and class, the candidates in order of preference. A device's own have one each.
  std::vector<std::vector<Pick>> picks = {};
  std::vector<FailedVariant> failures = {};  // On any of those devices.
  std::vector<lookup::EngineConstants> constants = {};
};

// Each device under each driver, then the defaults: for each architecture, and for each vendor with several devices.
std::vector<Selection> select_for_table(Database& database, const TableRequest& request);

// times[candidate][device]; nothing where the candidate failed or was not tried.
using TimesByDevice = std::vector<std::vector<std::optional<double>>>;

struct RankedDefault {
  size_t candidate = 0;
  double worst_slowdown = 1;  // Against each device's own best candidate.
};

// The candidates that ran on every device, the least worst slowdown first; among equals, the least mean slowdown.
std::vector<RankedDefault> rank_defaults(const TimesByDevice& times);

}  // namespace vkb
