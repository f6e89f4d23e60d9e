#pragma once

#include "history/comparison.h"

// The JSON of `bench` and `compare` (docs/regressions.md). Fields may be added, never renamed.
namespace vkb {

std::string bench_json(const HistoryRun& run, const DeviceInfo& device, const Snapshot& points);
std::string comparison_json(const Comparison& comparison);
std::string steps_json(const std::vector<Step>& steps);

// One run of an imported file.
struct Imported {
  HistoryRun run;
  size_t cases = 0;
  bool added = false;  // Otherwise it was there before.
  size_t hidden = 0;   // Earlier times under its label, whose place it takes.
};
std::string import_json(const std::vector<Imported>& imported);

// Of a command that wrote its result to a file.
std::string written_json(const std::string& format, const std::string& path, size_t bytes);

}  // namespace vkb
