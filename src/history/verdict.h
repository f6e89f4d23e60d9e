#pragma once

#include "history/steps.h"
#include "history/timing.h"

namespace vkb {

// Those that fail a gate come first.
enum class Verdict { Wrong, Slower, Missing, Inconclusive, Accepted, Faster, New, Same };

std::string name_of(Verdict verdict);
inline bool is_alarm(Verdict verdict) { return verdict <= Verdict::Missing; }

// The chance that any interval of a comparison misses its true ratio.
inline constexpr double kRisk = 0.01;

// Runs whose variance is so many times what their restarts explain have a noise of their own.
inline constexpr double kClearlyShared = 3;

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
  double detectable = 0;            // The least slowdown that would have failed, as a fraction; 0 without a ratio.
};

inline bool has_moved(const Judgement& judgement) {
  return judgement.verdict == Verdict::Slower || judgement.verdict == Verdict::Faster ||
         judgement.verdict == Verdict::Accepted;
}

// One side may be null. `noise` is that of their series, if it has a history.
Judgement judge(const HistoryPoint* before, const HistoryPoint* after, const Gate& gate, const RunNoise& noise = {});

// Of two times, each with its canary's reading.
Judgement weigh(const LogTime& before, double canary_before, const LogTime& after, double canary_after,
                const Gate& gate);

// Whether the shader, its parameters, the driver and the compiler are known, and are the same.
bool is_same_build(const HistoryPoint& one, const HistoryPoint& other);

// Whether two such times are too uncertain for a conclusive verdict, in a way that more restarts mend.
bool wants_more_restarts(const Timing& timing, const Gate& gate);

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
