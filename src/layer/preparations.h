#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "layer/gpu.h"

namespace vkb::layer {

// What plans' earlier passes have left in scratch for their last, such as activations in fp16. The products that an
// engine takes of one input need it made only once.
class Preparations {
 public:
  struct Recipe {
    uint64_t digest = 0;   // 0 for a plan that has nothing to share.
    uint32_t sources = 0;  // Bit i is set if it reads source i.
  };
  static Recipe recipe_of(const vkbench_plan& plan);

  // For every plan that takes scratch.
  void note(const Recipe& recipe, std::span<const Range> sources, const Range& scratch);
  // The scratch that still holds it, or null.
  const Range* find(const Recipe& recipe, std::span<const Range> sources) const;
  void forget() { made_.clear(); }
  void forget_if(const auto& is_written) {
    std::erase_if(made_, [&](const Made& made) {
      return std::ranges::any_of(made.sources,
                                 [&](const Range& source) { return source.buffer && is_written(source); });
    });
  }

 private:
  using Sources = std::array<Range, VKBENCH_MAX_SOURCES>;  // Empty ranges for those that are not read.
  struct Made {
    uint64_t digest = 0;
    Sources sources;
    Range scratch;
  };

  static Sources read_by(const Recipe& recipe, std::span<const Range> sources);

  std::vector<Made> made_;
};

}  // namespace vkb::layer
