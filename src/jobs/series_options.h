#pragma once

#include "history/selection.h"
#include "jobs/options.h"
#include "lookup/contents.h"

namespace vkb {

// Which stored results: --db, --device, --op, --case, --precision, --cache; and --json.
struct SeriesOptions {
  SeriesFilter filter() const;
  // That there is none is an input error.
  std::unique_ptr<Database> open_database() const;

  CommonOptions common;
  std::vector<std::string> ops;
  std::vector<std::string> cases;
  std::string cache;
};

// --threshold, as a fraction. Empty text gives the default.
double parse_threshold(std::string_view text);

// How `export` makes a table's contents.
struct TableOptions {
  // First verifies the stale winners and the missing ranges, on each of its devices that this machine has.
  lookup::Contents contents(const SeriesOptions& series, Database& database) const;

  bool stored_only = false;
};

}  // namespace vkb
