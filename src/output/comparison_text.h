#pragma once

#include "history/comparison.h"

namespace vkb {

enum class TextForm { Terminal, Markdown };

// "nightly-7 (commit 0123456789ab)"
std::string label_and_commit(const HistoryRun& run);
// "v11 to v13"
std::string span_of(const Recovery& recovery);

// As Markdown it is a pull-request comment, and stays within GitHub's limit on their length.
std::string comparison_text(const Comparison& comparison, TextForm form);
std::string steps_text(const std::vector<Step>& steps, TextForm form);
// What `bench` recorded.
std::string points_text(const Snapshot& points);

}  // namespace vkb
