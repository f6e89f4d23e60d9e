#include "history/accepted_level.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace vkb {
namespace {

// A level that scatters so much more than neighbouring points do holds several changes, and says nothing of the noise.
constexpr double kMixedLevel = 3;
// In standard errors: a stretch so far below the recent points was no luck, even as the best of years.
constexpr double kClearGain = 6;
constexpr std::array<size_t, 9> kStretches{2, 3, 4, 6, 8, 12, 16, 22, kRecentPoints};

double log_of(const HistoryPoint& point) { return std::log(point.timing.time_us); }

std::vector<double> logs_of(std::span<const HistoryPoint> points) {
  std::vector<double> logs;
  for (const HistoryPoint& point : points) {
    if (point.ok()) logs.push_back(log_of(point));
  }
  return logs;
}

// Steady change, up or down, leaves no trace in it.
double noise_beside_slope(std::vector<double> logs) {
  std::adjacent_difference(logs.begin(), logs.end(), logs.begin());
  return noise_of(std::span(logs).subspan(1), kLeastSpread) / std::sqrt(3.0);
}

// Those with a time since the last accepted one. A lone fast point gives way to its faster neighbour.
std::vector<const HistoryPoint*> standing_points(std::span<const HistoryPoint> points, double noise) {
  std::vector<const HistoryPoint*> timed;
  for (const HistoryPoint& point : points) {
    if (point.ok() && !point.accepted.empty()) timed.clear();
    if (point.ok()) timed.push_back(&point);
  }
  std::vector<const HistoryPoint*> standing = timed;
  for (size_t i = 1; i < timed.size(); ++i) {
    const bool next_is_faster = i + 1 < timed.size() && log_of(*timed[i + 1]) < log_of(*timed[i - 1]);
    const HistoryPoint* neighbour = timed[next_is_faster ? i + 1 : i - 1];
    if (log_of(*neighbour) - log_of(*timed[i]) > kClearGain * noise) standing[i] = neighbour;
  }
  return standing;
}

}  // namespace

RunNoise noise_between_runs(std::span<const HistoryPoint> points, double threshold) {
  points = points.last(std::min(points.size(), kRecentPoints));
  const std::vector<Level> levels = find_levels(points, threshold);
  if (levels.empty()) return {};
  double squares = 0;
  double freedom = 0;
  for (const Level& level : levels) {
    const Moments own = undisturbed_moments(logs_of(points.subspan(level.begin, level.end - level.begin)));
    if (own.deviation > kMixedLevel * level.noise) continue;
    squares += own.deviation * own.deviation * static_cast<double>(own.count - 1);
    freedom += static_cast<double>(own.count - 1);
  }
  RunNoise noise{std::sqrt(squares / std::max(freedom, 1.0)), freedom};
  if (noise.is_known()) {
    noise.deviation = std::clamp(noise.deviation, kLeastSpread, kMixedLevel * noise_beside_slope(logs_of(points)));
  } else {
    const HistoryPoint& first = *std::ranges::find_if(points, &HistoryPoint::ok);
    noise.deviation = std::max(kLeastSpread, std::sqrt(log_time(first).variance + assumed_shared_variance(first)));
  }
  return noise;
}

std::optional<AcceptedLevel> accepted_level(std::span<const HistoryPoint> points, double noise) {
  const std::vector<const HistoryPoint*> standing = standing_points(points, noise);
  if (standing.empty()) return std::nullopt;
  std::vector<double> logs;
  for (const HistoryPoint* point : standing) logs.push_back(log_of(*point));
  std::vector<double> sums{0};
  std::partial_sum(logs.begin(), logs.end(), std::back_inserter(sums));

  size_t count = std::min(logs.size(), kRecentPoints);
  size_t begin = logs.size() - count;
  double lowest = undisturbed_moments(std::span(logs).last(count)).mean;
  const auto consider = [&](size_t first, size_t length) {
    const auto size = static_cast<double>(length);
    const double bound = (sums[first + length] - sums[first]) / size + kClearGain * noise / std::sqrt(size);
    if (bound < lowest) std::tie(lowest, begin, count) = std::tuple(bound, first, length);
  };
  consider(0, 1);
  for (const size_t length : kStretches) {
    for (size_t first = 0; first + length <= logs.size(); ++first) consider(first, length);
  }

  std::vector<const HistoryPoint*> members(&standing[begin], &standing[begin] + count);
  std::ranges::stable_sort(members, {}, [](const HistoryPoint* point) { return point->timing.time_us; });
  return AcceptedLevel{undisturbed_moments(std::span(logs).subspan(begin, count)),
                       static_cast<size_t>(standing[begin] - points.data()), members[(count - 1) / 2],
                       count < std::min(logs.size(), kRecentPoints) || begin + count < logs.size()};
}

}  // namespace vkb
