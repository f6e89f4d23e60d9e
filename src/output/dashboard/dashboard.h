#pragma once

#include "output/dashboard/findings.h"

namespace vkb {

struct DashboardSettings {
  std::string title;
  double threshold = kDefaultThreshold;
};

struct Dashboard {
  std::string html;  // It refers to nothing outside itself, and the same database always gives the same bytes.
  std::vector<Finding> findings;
  std::map<std::string, std::string> device_names;  // By key.
  size_t cases = 0;
  size_t history_points = 0;
  std::vector<std::string> warnings;
};

Dashboard make_dashboard(Database& database, const DashboardSettings& settings);

}  // namespace vkb
