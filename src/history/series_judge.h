#pragma once

#include <array>

#include "history/verdict.h"

namespace vkb {

// Goes through a series, and judges each point against the accepted level: that of the recent points that passed,
// unless the series has held a clearly faster one since it began or was last accepted.
class SeriesJudge {
 public:
  // Points in a row that were judged slower.
  struct Slowdown {
    const HistoryPoint* first = nullptr;
    const HistoryPoint* last = nullptr;
    double worst_us = 0;
    size_t points_since = 0;  // 0 while it lasts.
  };

  // It refers to the points.
  explicit SeriesJudge(const Gate& gate, std::span<const HistoryPoint> earlier = {});

  void add(const HistoryPoint& point);
  Judgement judge_next(const HistoryPoint* point) const;
  // The last, unless it was accepted.
  const std::optional<Slowdown>& slowdown() const { return slowdown_; }

 private:
  static constexpr std::array<size_t, 10> kLengths{1, 2, 3, 4, 6, 8, 12, 16, 22, kRecentPoints};
  struct Stretch {
    size_t begin = 0;
    size_t length = 0;
    double mean = std::numeric_limits<double>::infinity();
  };

  void hold(const HistoryPoint& point);
  Stretch level(double noise) const;
  bool is_slowed() const { return slowdown_ && slowdown_->points_since == 0; }

  Gate gate_;
  const HistoryPoint* last_ = nullptr;
  std::vector<double> all_logs_;
  std::vector<const HistoryPoint*> held_;  // Those that passed since the last accepted one.
  std::vector<double> held_logs_;
  std::array<Stretch, kLengths.size()> fastest_;  // Of each length.
  std::optional<Slowdown> slowdown_;
};

}  // namespace vkb
