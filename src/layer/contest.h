#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/outcome.h"

// Whether a substitute is right, and whether it is faster. There is no Vulkan here.
namespace vkb::layer {

struct Agreement {
  enum class Kind {
    Agrees,
    Untelling,  // The inputs were zero, or an addend swamped them.
    Marginal,   // The engine's own rounding may be to blame.
    Differs
  };
  Kind kind = Kind::Agrees;
  double nmse = 0;  // Of the worst row.
};

// Row by row. `alone` is the substitute's result without its addends, or else the engine's. `precision` is the looser
// class of the two.
Agreement compare_results(std::span<const float> engine, std::span<const float> substitute,
                          std::span<const float> alone, size_t row, Precision precision);

// The engine's own dispatch, as entrant 0, against its substitutes. Each call of the dispatch may give one of them a
// turn, whose outcome arrives later.
class Contest {
 public:
  struct Entrant {
    std::string label;
    double margin = 1;      // By which it has to be faster than the engine.
    double head_start = 0;  // What it saves outside its own time, as a share of that.
    double most_head_start_us = INFINITY;
    bool passed = false;
    std::string failure = {};
    std::vector<double> times_us = {};
    size_t pending_times = 0;
    bool is_being_checked = false;
    size_t checks = 0;
    size_t marginal_checks = 0;
    uint64_t next_check = 0;  // In calls.

    // Of the latest times.
    double median_us() const;
  };
  struct Turn {
    size_t entrant = 0;
    bool checks = false;
  };

  // With no samples, the first substitute that passes its check wins. With more than the 11 that count, all are taken
  // however clear the lead, so that the times are those of a warm GPU.
  Contest(std::vector<Entrant> substitutes, size_t most_samples);

  std::optional<Turn> next_turn(bool may_check);
  void checked(size_t entrant, const Agreement& agreement);
  void timed(size_t entrant, double time_us);
  // Its command buffer never ran.
  void withdraw(const Turn& turn);
  void disqualify(size_t entrant, std::string failure);

  // Nothing until it is decided.
  std::optional<size_t> winner() const { return winner_; }
  const std::vector<Entrant>& entrants() const { return entrants_; }
  // Why the engine's own dispatch runs.
  const std::string& reason() const { return reason_; }

 private:
  void decide();
  void decide_by_time(const std::vector<size_t>& left);

  std::vector<Entrant> entrants_;
  size_t most_samples_;
  size_t samples_;
  uint64_t calls_ = 0;
  std::optional<size_t> winner_;
  std::string reason_ = "its substitute was still being checked and timed";
};

}  // namespace vkb::layer
