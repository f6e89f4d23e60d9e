#include "search/surrogate.h"

#include <algorithm>

#include "search/search_math.h"

namespace vkb {
namespace {

using search_math::dot;

constexpr double kTypicalNoise = 0.02;
constexpr double kLeastNoise = 1e-3;  // Keeps the factor well conditioned in single precision.
constexpr double kLeastVariance = 1e-6;
constexpr double kLogParameterRange = 4;
constexpr int kFitSteps = 8;
constexpr double kFirstStep = 0.3;

}  // namespace

Surrogate::Surrogate(const std::vector<std::vector<double>>& dimensions) : similarity_(dimensions) {
  for (const double weight : similarity_.typical_weights()) typical_log_parameters_.push_back(search_math::log(weight));
  typical_log_parameters_.push_back(search_math::log(kTypicalNoise));
  log_parameters_ = typical_log_parameters_;
}

// Climbs the likelihood times a log-normal prior. Steps follow only the gradient's sign, so they need no scale.
void Surrogate::fit(const std::vector<Point>& points, const std::vector<double>& scores) {
  points_.clear();
  for (const Point& point : points) points_.push_back(similarity_.features(point));
  std::vector<double> steps(log_parameters_.size(), kFirstStep);
  std::vector<double> last_slopes(log_parameters_.size());
  for (int round = 0; round < kFitSteps; ++round) {
    factorise();
    set_scores({scores.begin(), scores.end()});
    const std::vector<double> gradient = likelihood_gradient();
    for (size_t i = 0; i < log_parameters_.size(); ++i) {
      const double typical = typical_log_parameters_[i];
      const double slope = gradient[i] * search_math::exp(log_parameters_[i]) - (log_parameters_[i] - typical);
      steps[i] *= slope * last_slopes[i] < 0 ? 0.5 : 1.1;
      last_slopes[i] = slope;
      log_parameters_[i] = std::clamp(log_parameters_[i] + (slope > 0 ? steps[i] : -steps[i]),
                                      typical - kLogParameterRange, typical + kLogParameterRange);
    }
  }
  factorise();
  ++fit_version_;
}

void Surrogate::add(const Point& point) {
  points_.push_back(similarity_.features(point));
  append_row();
}

// A point without a score keeps a residual of zero, as if it had scored just what was predicted.
void Surrogate::set_scores(const std::vector<std::optional<double>>& scores) {
  const size_t count = points_.size();
  residuals_.assign(count, 0);
  std::vector<double> ones(count);
  double scored = 0;
  for (size_t i = 0; i < count; ++i) {
    if (!scores[i]) continue;
    const auto& row = cholesky_[i];
    residuals_[i] = (*scores[i] - dot(row.data(), residuals_.data(), i)) / row[i];
    ones[i] = (1 - dot(row.data(), ones.data(), i)) / row[i];
    ++scored;
  }
  mean_ = dot(residuals_.data(), ones.data(), count) / dot(ones.data(), ones.data(), count);
  narrow_residuals_.clear();
  for (size_t i = 0; i < count; ++i) {
    residuals_[i] -= mean_ * ones[i];
    narrow_residuals_.push_back(static_cast<float>(residuals_[i]));
  }
  variance_ = std::max(kLeastVariance, dot(residuals_.data(), residuals_.data(), count) / scored);
  ++score_version_;
}

Surrogate::Prediction Surrogate::predict(const Point& point, Probe& probe) const {
  auto& projection = probe.projection;
  if (probe.fit_version != fit_version_) {
    probe.features = similarity_.features(point);
    projection.clear();
    probe.explained_variance = 0;
    probe.fit_version = fit_version_;
  }
  for (size_t i = projection.size(); i < points_.size(); ++i) {
    const auto& row = narrow_cholesky_[i];
    const auto covariance = static_cast<float>(similarity_(probe.features, points_[i]));
    const float component = (covariance - dot(row.data(), projection.data(), i)) / row[i];
    projection.push_back(component);
    probe.explained_variance += component * component;
  }
  if (probe.score_version != score_version_) {
    probe.mean = mean_ + dot(projection.data(), narrow_residuals_.data(), narrow_residuals_.size());
    probe.score_version = score_version_;
  }
  return {probe.mean, std::sqrt(variance_ * std::max(kLeastVariance, 1 - probe.explained_variance))};
}

void Surrogate::factorise() {
  std::vector<double> parameters;
  for (const double logarithm : log_parameters_) parameters.push_back(search_math::exp(logarithm));
  similarity_.set_weights(parameters);
  noise_ = kLeastNoise + parameters.back();
  cholesky_.clear();
  narrow_cholesky_.clear();
  while (cholesky_.size() < points_.size()) append_row();
}

void Surrogate::append_row() {
  const size_t last = cholesky_.size();
  std::vector<double> row(last + 1);
  for (size_t i = 0; i < last; ++i) {
    row[i] = (similarity_(points_[last], points_[i]) - dot(row.data(), cholesky_[i].data(), i)) / cholesky_[i][i];
  }
  row[last] = std::sqrt(1 + noise_ - dot(row.data(), row.data(), last));
  auto& narrow_row = narrow_cholesky_.emplace_back();
  for (const double entry : row) narrow_row.push_back(static_cast<float>(entry));
  cholesky_.push_back(std::move(row));
}

// Half the trace of (a a' / variance - inverse(K)) dK, where K is the covariance and a = inverse(K) (scores - mean).
std::vector<double> Surrogate::likelihood_gradient() const {
  const size_t count = points_.size();
  std::vector<std::vector<double>> inverse_columns(count, std::vector<double>(count));
  std::vector<double> influence(count);
  for (size_t j = 0; j < count; ++j) {
    auto& column = inverse_columns[j];
    for (size_t i = j; i < count; ++i) {
      column[i] = ((i == j ? 1 : 0) - dot(&cholesky_[i][j], &column[j], i - j)) / cholesky_[i][i];
    }
    influence[j] = dot(&column[j], &residuals_[j], count - j);
  }
  std::vector<double> gradient(log_parameters_.size());
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      const double misfit =
          influence[i] * influence[j] / variance_ - dot(&inverse_columns[i][i], &inverse_columns[j][i], count - i);
      if (i == j) {
        gradient.back() += misfit / 2;
      } else {
        similarity_.add_differences(points_[i], points_[j], -misfit * similarity_(points_[i], points_[j]), gradient);
      }
    }
  }
  return gradient;
}

}  // namespace vkb
