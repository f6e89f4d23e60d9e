#pragma once

#include "cli/series_options.h"
#include "lookup/contents.h"

namespace vkb {

// How `export` makes a table's contents.
struct TableOptions {
  void declare(Flags& flags);
  // First verifies the stale winners and the missing ranges, on each of its devices that this machine has.
  lookup::Contents contents(const SeriesOptions& series, Database& database) const;

  bool stored_only = false;
};

}  // namespace vkb
