#include "search/space_search.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "search/search_math.h"

namespace vkb {
namespace {

constexpr double kOddValueChance = 1.0 / 3;
constexpr size_t kNeighbourhoods = 3;

// Fitting takes cubic time, so a long search models only its best points and a selection of the others.
constexpr size_t kBestModelled = 128;
constexpr size_t kOthersModelled = 128;
constexpr size_t kLongestFitInterval = 100;

// The mean amount by which a normally distributed score exceeds `best`. The tail integral is approximated.
double expected_improvement(Surrogate::Prediction prediction, double best) {
  using std::numbers::pi;
  const double gap = std::min(std::abs(best - prediction.mean) / prediction.deviation, 30.0);
  const double root = std::sqrt(gap * gap + 2 * pi);
  const double density = search_math::exp(-gap * gap / 2) / std::sqrt(2 * pi);
  return std::max(prediction.mean - best, 0.0) +
         prediction.deviation * density * (root - gap) / ((pi - 1) * gap + root);
}

}  // namespace

SpaceSearch::SpaceSearch(const SearchSpace& space, size_t opening, Random random)
    : dimensions_(space.dimensions),
      opening_(opening),
      random_(random),
      pool_(space, Random(random_.next())),
      surrogate_(space.dimensions) {}

std::optional<Point> SpaceSearch::propose() {
  const bool can_model = times_.size() >= opening_ && times_.front() != kFailedTime;
  if (can_model) update_model();
  if (pool_.candidates().empty()) return std::nullopt;
  Point point = can_model ? most_promising_candidate() : random_candidate();
  trial_of(point);
  return point;
}

void SpaceSearch::observe(const Point& point, std::optional<double> time) {
  // A stored result may stem from a manifest that has changed since.
  const auto is_index = [](uint32_t index, const std::vector<double>& values) { return index < values.size(); };
  if (!std::ranges::equal(point, dimensions_, is_index)) return;
  const double value = time && *time > 0 ? *time : kFailedTime;
  Trial& trial = trials_[trial_of(point)];
  // The later result stands: it is a fresh measurement of a stored one, or a finalist that failed a harder check.
  if (trial.time) times_.erase(std::ranges::lower_bound(times_, *trial.time));
  trial.time = value;
  times_.insert(std::ranges::upper_bound(times_, value), value);
  scores_changed_ = true;
}

size_t SpaceSearch::trial_of(const Point& point) {
  const auto [entry, is_new] = trial_numbers_.emplace(point, trials_.size());
  if (is_new) {
    trials_.push_back({point, std::nullopt});
    pool_.retire(point);
  }
  return entry->second;
}

// Leans toward round values, which are few in a long range and often the fast ones on a GPU.
Point SpaceSearch::random_candidate() {
  const Point* chosen = nullptr;
  double total_weight = 0;
  for (const auto& candidate : pool_.candidates()) {
    double weight = 1;
    for (size_t dimension = 0; dimension < dimensions_.size(); ++dimension) {
      if (!is_round(dimensions_[dimension][candidate.point[dimension]])) weight *= kOddValueChance;
    }
    total_weight += weight;
    if (random_.unit() * total_weight <= weight) chosen = &candidate.point;
  }
  return *chosen;
}

Point SpaceSearch::most_promising_candidate() {
  const double best_score = score(times_.front());
  auto& candidates = pool_.candidates();
  const Point* chosen = &candidates.front().point;
  double most = 0;
  for (auto& candidate : candidates) {
    const double improvement = expected_improvement(surrogate_.predict(candidate.point, candidate.probe), best_score);
    if (improvement > most) {
      most = improvement;
      chosen = &candidate.point;
    }
  }
  return *chosen;
}

void SpaceSearch::update_model() {
  std::vector<size_t> ranking;
  if (scores_changed_) {
    for (size_t trial = 0; trial < trials_.size(); ++trial) {
      if (trials_[trial].time) ranking.push_back(trial);
    }
    std::ranges::sort(ranking, {}, [&](size_t trial) { return std::pair(*trials_[trial].time, trial); });
    if (ranking.size() >= next_fit_) refit(ranking);
  }
  for (; trials_offered_to_model_ < trials_.size(); ++trials_offered_to_model_) {
    modelled_trials_.push_back(trials_offered_to_model_);
    surrogate_.add(trials_[trials_offered_to_model_].point);
  }
  if (!std::exchange(scores_changed_, false)) return;

  std::vector<std::optional<double>> scores;
  for (const size_t trial : modelled_trials_) {
    scores.push_back(trials_[trial].time ? std::optional(score(*trials_[trial].time)) : std::nullopt);
  }
  surrogate_.set_scores(scores);
  for (size_t place = 0; place < std::min(kNeighbourhoods, ranking.size()); ++place) {
    pool_.add_neighbours(trials_[ranking[place]].point);
  }
}

void SpaceSearch::refit(const std::vector<size_t>& ranking) {
  modelled_trials_ = ranking;
  if (ranking.size() > kBestModelled + kOthersModelled) {
    modelled_trials_.resize(kBestModelled);
    for (size_t i = 0; i < kOthersModelled; ++i) {
      modelled_trials_.push_back(ranking[kBestModelled + i * (ranking.size() - kBestModelled) / kOthersModelled]);
    }
  }
  std::vector<Point> points;
  std::vector<double> scores;
  for (const size_t trial : modelled_trials_) {
    points.push_back(trials_[trial].point);
    scores.push_back(score(*trials_[trial].time));
  }
  surrogate_.fit(points, scores);
  for (size_t trial = 0; trial < trials_.size(); ++trial) {
    if (trials_[trial].time) continue;
    modelled_trials_.push_back(trial);
    surrogate_.add(trials_[trial].point);
  }
  trials_offered_to_model_ = trials_.size();
  next_fit_ = ranking.size() + std::min(ranking.size() / 3, kLongestFitInterval);
  pool_.drop_neighbours();
}

// Minus the logarithm of the rank: it spreads out the fast points and bunches the slow ones, whose times are rough,
// with the failures. Equal times share their middle rank.
double SpaceSearch::score(double time) const {
  const auto equal = std::ranges::equal_range(times_, time);
  const auto twice_rank = (equal.begin() - times_.begin()) + (equal.end() - times_.begin());
  return -search_math::log(static_cast<double>(twice_rank) / static_cast<double>(2 * times_.size()));
}

}  // namespace vkb
