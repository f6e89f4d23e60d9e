#pragma once

#include "history/steps.h"

namespace vkb {

// Those that fail a gate come first.
enum class Verdict { Wrong, Slower, Missing, Inconclusive, Faster, New, Same };

std::string name_of(Verdict verdict);
inline bool is_alarm(Verdict verdict) { return verdict <= Verdict::Missing; }

// The chance that any interval of a comparison misses its true ratio.
inline constexpr double kRisk = 0.01;
// How many earlier points make up the recent history.
inline constexpr size_t kRecentPoints = 30;

struct Gate {
  double threshold = kDefaultThreshold;
  size_t cases = 1;  // How many are judged at once. They share the risk.
};

// New over old.
struct Ratio {
  double value = 1;
  double low = 1;
  double high = 1;
};

struct Judgement {
  Verdict verdict = Verdict::Same;
  std::optional<Ratio> ratio = {};  // If both sides have a time.
  double old_us = 0;                // What the new time was held against; 0 if nothing.
  std::string reason = {};          // For a verdict that the numbers do not explain.
};

// One side may be null.
Judgement judge(const HistoryPoint* before, const HistoryPoint* after, const Gate& gate);

// Against the last level of the most recent of `earlier`, with the noise that they show from run to run.
Judgement judge_against_history(std::span<const HistoryPoint> earlier, const HistoryPoint* after, const Gate& gate);

// What differs besides the time.
struct Change {
  std::string what;  // "device", "driver", "compiler", "winner", "shader" or "verified".
  std::string before;
  std::string after;

  // "driver 1.0 → 1.1"
  std::string text() const { return what + " " + before + " → " + after; }
};
std::vector<Change> changes_between(const HistoryPoint& before, const HistoryPoint& after);

}  // namespace vkb
