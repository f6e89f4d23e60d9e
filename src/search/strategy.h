#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace vkb {

// One index per dimension into that dimension's values.
using Point = std::vector<uint32_t>;

// Words get negative numbers, so that none of them passes for a power of two.
inline double word_level(size_t index) { return -1 - static_cast<double>(index); }

// What a strategy may know of a kernel's parameters: their values and which combinations are legal, but no names.
struct SearchSpace {
  std::vector<std::vector<double>> dimensions;  // None at all is a space of one point.
  std::function<bool(const Point&)> allows;     // Costs a few microseconds.
};

struct Proposal {
  size_t space = 0;
  Point point;
  auto operator<=>(const Proposal&) const = default;
};

// Searches the spaces of several competing kernels for the one fastest point.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Up to `count` allowed points, none proposed or observed before. None means that the search is over.
  virtual std::vector<Proposal> propose(size_t count) = 0;

  // No time means that the variant failed. Points that were never proposed (defaults, stored results) come this way
  // too.
  virtual void observe(const Proposal& proposal, std::optional<double> time) = 0;

  // Whether observations change what it proposes. If not, a larger batch costs nothing.
  virtual bool learns() const { return true; }
};

std::vector<std::string> strategy_names();

// `budget` is the number of observations that the caller expects to make. An unknown name is an input error.
std::unique_ptr<Strategy> make_strategy(const std::string& name, std::vector<SearchSpace> spaces, size_t budget,
                                        uint64_t seed);

// Searches each space with a model of its own, and gives most of the budget to the spaces that can still win.
std::unique_ptr<Strategy> make_model_strategy(const std::vector<SearchSpace>& spaces, size_t budget, uint64_t seed);

// Takes turns among the spaces and draws uniformly from each, until every allowed point is used.
std::unique_ptr<Strategy> make_random_strategy(std::vector<SearchSpace> spaces, uint64_t seed);

}  // namespace vkb
