#pragma once

#include <optional>
#include <vector>

#include "search/point_similarity.h"

namespace vkb {

// A Gaussian process that predicts the score of an untried point, and its uncertainty, from the tried ones.
class Surrogate {
 public:
  // Keeps the work done for one point, so that predicting it again costs only what was added since.
  struct Probe {
    PointSimilarity::Features features;
    std::vector<float> projection;
    double explained_variance = 0;
    double mean = 0;
    size_t fit_version = 0;
    size_t score_version = 0;
  };

  struct Prediction {
    double mean = 0;
    double deviation = 0;
  };

  explicit Surrogate(const std::vector<std::vector<double>>& dimensions);

  // Starts again from these points, and learns from their scores which differences between points matter.
  void fit(const std::vector<Point>& points, const std::vector<double>& scores);

  // Lowers the uncertainty around a point even before it has a score, which spreads a batch out.
  void add(const Point& point);

  // One entry for each point, in the order given to `fit` and `add`. At least one must have a score.
  void set_scores(const std::vector<std::optional<double>>& scores);

  Prediction predict(const Point& point, Probe& probe) const;

 private:
  void factorise();
  void append_row();
  std::vector<double> likelihood_gradient() const;

  PointSimilarity similarity_;
  std::vector<double> typical_log_parameters_;  // The similarity's weights, then the noise.
  std::vector<double> log_parameters_;
  double noise_ = 0;

  std::vector<PointSimilarity::Features> points_;
  std::vector<std::vector<double>> cholesky_;  // Lower triangle of the factor of the points' covariance.
  std::vector<double> residuals_;              // Scores less their mean, with that covariance divided out.
  double mean_ = 0;
  double variance_ = 1;

  // Predictions take most of the time, and single precision halves it.
  std::vector<std::vector<float>> narrow_cholesky_;
  std::vector<float> narrow_residuals_;

  size_t fit_version_ = 0;
  size_t score_version_ = 0;
};

}  // namespace vkb
