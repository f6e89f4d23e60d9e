#pragma once

#include <random>
#include <string>

#include "gpu.h"

// Three ops on the GPU, each by the table's plan, and each checked on the CPU. Every op prints a line.
class Layer {
 public:
  static constexpr size_t kHeadSize = 64;

  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same inputs every time.
  Layer(Gpu& gpu, const vkbench_tuning* tuning, uint32_t flags, bool timed)
      : gpu_(gpu), tuning_(tuning), flags_(flags), timed_(timed) {}

  Gpu::Buffer random_tensor(size_t values, float low, float high);
  // Random NVFP4 weights of m rows, times the n columns of k values in `x`.
  Gpu::Buffer product(size_t m, size_t n, size_t k, const Gpu::Buffer& x);
  // From keys, values and queries; the gates and the first state are random. The outputs, then the final states.
  Gpu::Buffer attention(size_t heads, size_t tokens, size_t sequences, const std::vector<Gpu::Buffer>& kvq);
  // Against random labels.
  void loss(size_t classes, size_t rows, const Gpu::Buffer& logits);

  bool all_right() const { return all_right_; }

 private:
  struct Expected {
    size_t index;
    double value;
  };

  Gpu::Buffer run(const std::string& case_text, const std::vector<Gpu::Buffer>& sources, size_t result_values,
                  const std::vector<Expected>& expected, double most_nmse);
  double median_us(vkbench_bound& bound);

  Gpu& gpu_;
  const vkbench_tuning* tuning_;
  uint32_t flags_;
  bool timed_;
  bool all_right_ = true;
  std::minstd_rand random_;
};
