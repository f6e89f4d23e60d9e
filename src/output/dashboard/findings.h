#pragma once

#include "output/dashboard/trend.h"
#include "store/staleness.h"
#include "store/survey.h"

// What a report opens on. docs/dashboard.md lists the kinds.
namespace vkb {

enum class Severity { Alarm, Warning, Note, Good };

std::string name_of(Severity severity);

struct Finding {
  Severity severity = Severity::Note;
  std::string kind;
  SeriesKey key;
  std::string message;
  std::optional<double> ratio = {};  // New time over old.
  bool whole_case = false;           // It holds whatever the key's class and cache mode.
};

// What a winner's kernel says of it, where this build can load that.
struct Standing {
  std::optional<Staleness> stale = {};
  std::string verified = kVerifiedByReference;
};

class Findings {
 public:
  void examine(const Trend& trend, const std::string& latest_label);
  void examine(const SurveyedWinner& winner, const Standing& standing);
  // The last winner that was chosen for a series, which may have failed since.
  void examine_last_winner(const SeriesKey& key, const HistoryPoint& winner);
  void examine_variants(const SeriesKey& key, const std::vector<SurveyedVariant>& variants, bool had_winner);

  // The gravest first, and of those the largest change.
  std::vector<Finding> sorted() const;

 private:
  void examine_verdict(const Compared& compared, const std::string& label);
  void examine_last_step(const Trend& trend);
  void examine_canary(const SeriesKey& key, double canary, const std::string& when);
  void examine_check(const SeriesKey& key, const std::string& verified);

  std::vector<Finding> found_;
  std::set<SeriesKey> weakly_checked_;
};

}  // namespace vkb
