#pragma once

#include "cli/options.h"
#include "history/selection.h"

namespace vkb {

// Which stored results: --db, --device, --op, --case, --precision, --cache; and --json.
struct SeriesOptions {
  void declare(Flags& flags);

  SeriesFilter filter() const;
  // That there is none is an input error.
  std::unique_ptr<Database> open_database() const;

  CommonOptions common;
  std::vector<std::string> ops;
  std::vector<std::string> cases;
  std::string cache;
};

// --threshold, as a fraction. Empty text gives the default.
void declare_threshold(Flags& flags, std::string& threshold);
double parse_threshold(std::string_view text);

}  // namespace vkb
