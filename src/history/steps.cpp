#include "history/steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/statistics.h"
#include "history/timing.h"

namespace vkb {
namespace {

// The median of so many points ignores a spike shorter than a level, and follows a step.
constexpr size_t kWindow = 2 * kShortestLevel - 1;
constexpr double kSpikeDeviations = 4;

double median_of(std::span<const double> values) { return median({values.begin(), values.end()}); }

// The standard deviation of a normal sample with the same median size.
double robust_deviation(std::vector<double> residuals) {
  for (double& residual : residuals) residual = std::abs(residual);
  return 1.4826 * median(std::move(residuals));
}

// From the differences between neighbours, of which a step or a spike spoils only one or two.
double noise_of(std::span<const double> logs, double least) {
  if (logs.size() < 3) return least;
  std::vector<double> differences;
  for (size_t i = 1; i < logs.size(); ++i) differences.push_back((logs[i] - logs[i - 1]) / std::sqrt(2.0));
  const double reach = kSpikeDeviations * std::max(least, robust_deviation(differences));
  std::erase_if(differences, [&](double difference) { return std::abs(difference) > reach; });
  double squares = 0;
  for (const double difference : differences) squares += difference * difference;
  return std::max(least, std::sqrt(squares / static_cast<double>(differences.size())));
}

std::vector<double> without_spikes(const std::vector<double>& logs, double noise) {
  std::vector<double> smooth = logs;
  for (size_t i = 0; logs.size() >= kWindow && i < logs.size(); ++i) {
    const size_t first = std::min(i - std::min(i, kWindow / 2), logs.size() - kWindow);
    std::array<double, kWindow> window{};
    std::ranges::copy(std::span(logs).subspan(first, kWindow), window.begin());
    std::ranges::sort(window);
    const double local = window[kWindow / 2];
    if (std::abs(logs[i] - local) > kSpikeDeviations * noise) smooth[i] = local;
  }
  return smooth;
}

// Whether one slope fits the logs better than two levels that meet at `cut`.
bool is_drift(std::span<const double> logs, size_t cut) {
  const auto count = static_cast<double>(logs.size());
  const auto mean = [](std::span<const double> of) {
    return std::accumulate(of.begin(), of.end(), 0.0) / static_cast<double>(of.size());
  };
  double covariance = 0;
  for (size_t i = 0; i < logs.size(); ++i) covariance += (static_cast<double>(i) - (count - 1) / 2) * logs[i];
  const double step = mean(logs.subspan(cut)) - mean(logs.first(cut));
  // The squared error that each removes.
  return covariance * covariance * 12 / (count * (count * count - 1)) >
         step * step * static_cast<double>(cut * (logs.size() - cut)) / count;
}

// Seeded binary segmentation (Kovács, Bühlmann, Li and Munk): the best cut is sought in overlapping windows of every
// size, since in the whole series a short excursion cancels itself.
class Segmentation {
 public:
  Segmentation(const std::vector<double>& logs, double noise)
      : logs_(logs), least_gain_((4 * std::log(static_cast<double>(logs.size())) + 10) * noise * noise) {
    for (const double value : logs) sums_.push_back(sums_.back() + value - logs.front());
  }

  // With 0 and the length at the ends.
  std::vector<size_t> cuts(double least_step) const {
    std::vector<size_t> found{0};
    split(0, sums_.size() - 1, found);
    while (drop_weakest(found, least_step)) {
    }
    for (size_t i = 1; i + 1 < found.size(); ++i) found[i] = best_cut(found[i - 1], found[i + 1]).at;
    while (drop_weakest(found, least_step)) {
    }
    return found;
  }

 private:
  struct Cut {
    size_t at = 0;
    double gain = -1;
  };

  double step(size_t begin, size_t at, size_t end) const {
    return (sums_[end] - sums_[at]) / static_cast<double>(end - at) -
           (sums_[at] - sums_[begin]) / static_cast<double>(at - begin);
  }

  // How much of the squared error two levels remove.
  double gain(size_t begin, size_t at, size_t end) const {
    const double size = step(begin, at, end);
    return size * size * static_cast<double>((at - begin) * (end - at)) / static_cast<double>(end - begin);
  }

  Cut best_cut(size_t begin, size_t end) const {
    Cut best;
    for (size_t at = begin + kShortestLevel; at + kShortestLevel <= end; ++at) {
      if (const double here = gain(begin, at, end); here > best.gain) best = {at, here};
    }
    return best;
  }

  void split(size_t begin, size_t end, std::vector<size_t>& found) const {
    Cut best;
    for (size_t width = end - begin; width >= 2 * kShortestLevel; width /= 2) {
      for (size_t first = begin; first + width / 2 < end; first += width / 2) {
        if (const Cut cut = best_cut(first, std::min(first + width, end)); cut.gain > best.gain) best = cut;
      }
    }
    if (best.gain <= least_gain_) {
      found.push_back(end);
      return;
    }
    split(begin, best.at, found);
    split(best.at, end, found);
  }

  bool drop_weakest(std::vector<size_t>& found, double least_step) const {
    std::optional<Cut> weakest;
    for (size_t i = 1; i + 1 < found.size(); ++i) {
      const double here = gain(found[i - 1], found[i], found[i + 1]);
      const auto middle = [&](size_t level) {
        return median_of(logs_.subspan(found[level], found[level + 1] - found[level]));
      };
      // One point on the way to a level moves the mean of a short stretch, and not its median.
      const bool stands = here > least_gain_ && std::abs(step(found[i - 1], found[i], found[i + 1])) > least_step &&
                          std::abs(middle(i) - middle(i - 1)) > least_step / 2;
      if (!stands && (!weakest || here < weakest->gain)) weakest = {i, here};
    }
    if (weakest) found.erase(found.begin() + static_cast<ptrdiff_t>(weakest->at));
    return weakest.has_value();
  }

  std::span<const double> logs_;
  double least_gain_;
  std::vector<double> sums_{0};
};

}  // namespace

RunNoise noise_between_runs(std::span<const double> logs) {
  // With fewer, the spread between runs is too uncertain to beat that between restarts.
  constexpr size_t least_points = 8;
  // Neighbouring differences share a point, and leaving out spikes also leaves out some true noise.
  constexpr double freedom_of_difference = 0.6;
  logs = logs.last(std::min(logs.size(), 2 * kRecentPoints));
  if (logs.size() < least_points) return {};
  std::vector<double> slopes;
  std::adjacent_difference(logs.begin(), logs.end(), std::back_inserter(slopes));
  // A steady change, up or down, leaves no trace in this one. It is the less sure, so it only sets a bound.
  const double beside_slope = noise_of(std::span(slopes).subspan(1), kLeastSpread) / std::sqrt(3.0);
  return {std::min(noise_of(logs, kLeastSpread), 3 * beside_slope),
          freedom_of_difference * static_cast<double>(logs.size() - 1)};
}

std::vector<Level> find_levels(std::span<const HistoryPoint> points, double threshold) {
  std::vector<size_t> places;
  std::vector<double> logs;
  std::vector<double> variances;
  for (size_t i = 0; i < points.size(); ++i) {
    if (!points[i].ok()) continue;
    const LogTime time = log_time(points[i]);
    places.push_back(i);
    logs.push_back(time.value);
    // An assumed spread gives way to the one that a longer series shows.
    variances.push_back(points[i].timing.restarts > 1 || points.size() < 2 * kWindow ? time.variance : 0);
  }
  if (logs.empty()) return {};
  const double noise = noise_of(logs, std::max(kLeastSpread, std::sqrt(median(variances))));
  logs = without_spikes(logs, noise);

  const std::vector<size_t> cuts = Segmentation(logs, noise).cuts(std::log1p(threshold));
  std::vector<Level> levels;
  for (size_t i = 0; i + 1 < cuts.size(); ++i) {
    const auto own = std::span(logs).subspan(cuts[i], cuts[i + 1] - cuts[i]);
    const Moments moments = undisturbed_moments(own);
    const double band = 1.96 * std::max(noise, moments.deviation);
    Level level{i == 0 ? 0 : places[cuts[i]], i + 2 == cuts.size() ? points.size() : places[cuts[i + 1]],
                std::exp(moments.mean), std::exp(moments.mean - band), std::exp(moments.mean + band)};
    level.noise = noise;
    if (i > 0) {
      level.ratio = level.time_us / levels.back().time_us;
      level.gradual = is_drift(std::span(logs).subspan(cuts[i - 1], cuts[i + 1] - cuts[i - 1]), cuts[i] - cuts[i - 1]);
    }
    levels.push_back(level);
  }
  return levels;
}

}  // namespace vkb
