#pragma once

#include "output/history_json.h"

namespace vkb {

// Each text that is given stands in where the file has none; a label also replaces the file's commits as the name.
struct ImportSettings {
  std::string label = {};
  std::string commit = {};
  std::string device = {};
};

// The times in another program's output, as one unverified run for each device, commit and sitting.
class Import {
 public:
  // Reads and checks all of it, so that a bad file changes nothing.
  Import(const std::filesystem::path& path, const ImportSettings& settings);

  // A run that is there already is not added again.
  std::vector<Imported> add_to(History& history) const;
  // Those that are unsupported, failed or have no time, and are left out.
  size_t untimed_rows() const { return untimed_rows_; }

 private:
  struct Run {
    HistoryRun run;
    DeviceInfo device;
    Snapshot points;
    std::string spare_label;  // For one that is named after its file, if that label is taken.
  };
  std::vector<Run> runs_;
  size_t untimed_rows_ = 0;
};

}  // namespace vkb
