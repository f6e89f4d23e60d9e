#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace vkb {

// SplitMix64. The standard distributions differ between libraries, and a seed must mean the same inputs everywhere.
class Random {
 public:
  // Streams of one seed are independent, so threads can fill parts of a tensor in any order.
  explicit Random(uint64_t seed, uint64_t stream = 0) : state_(mix(mix(seed) + stream)) {}

  uint64_t next() { return mix(state_ += 0x9E3779B97F4A7C15); }
  size_t below(size_t limit) { return static_cast<size_t>(next() % limit); }
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  float uniform(float low, float high) { return low + (high - low) * static_cast<float>(next() >> 40) * 0x1p-24F; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  static uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }
  uint64_t state_;
};

}  // namespace vkb
