#include "jobs/tables/remainders.h"

#include <algorithm>
#include <array>
#include <bit>
#include <queue>

#include "base/random.h"

namespace vkb {
namespace {

// A workgroup of 1,024 threads with four values each.
constexpr int64_t kLargestUnit = 4096;
constexpr int64_t kLongestUnroll = 16;
constexpr int64_t kLargestOddFactor = 31;
constexpr int kNearLow = 64;
constexpr int kDrawn = 512;

// A unit, a modulus and a remainder. With a modulus of 0, the unit is a tile and the remainder is of the size itself.
using Remainder = std::array<int64_t, 3>;

class Remainders {
 public:
  Remainders(const SizeRange& range, const Config& config) : range_(range) {
    std::set<int64_t> factors{1};
    for (const auto& [name, setting] : config) {
      if (!std::holds_alternative<int64_t>(setting)) continue;
      const int64_t value = std::get<int64_t>(setting);
      const int64_t odd = value > 0 ? value >> std::countr_zero(static_cast<uint64_t>(value)) : 1;
      if (odd <= kLargestOddFactor) factors.insert(odd);
    }
    moduli_.insert(std::next(factors.begin()), factors.end());
    for (int64_t unit = range.step; unit <= kLargestUnit * kLongestUnroll; unit *= 2) {
      for (const int64_t factor : factors) tiles_.push_back(unit * factor);
    }
  }

  std::vector<Remainder> of(int64_t size) const {
    std::vector<Remainder> all;
    for (int64_t unit = range_.step; unit <= kLargestUnit; unit *= 2) {
      for (const int64_t modulus : moduli_) all.push_back({unit, modulus, size / unit % modulus});
    }
    for (const int64_t tile : tiles_) {
      const int64_t over = size % tile;
      if (over <= range_.step || over == tile - range_.step) all.push_back({tile, 0, over});
    }
    return all;
  }

  // The sizes to choose from: the first few, those around each tile's first multiples, and a spread of the rest.
  std::set<int64_t> candidates() const {
    const auto [low, high, step] = range_;
    std::set<int64_t> sizes;
    const auto offer = [&](int64_t size) {
      size = (size + range_.step - 1) / range_.step * range_.step;
      if (size >= range_.low && size <= range_.high) sizes.insert(size);
    };
    for (int i = 0; i < kNearLow; ++i) offer(low + i * step);
    for (const int64_t tile : tiles_) {
      for (int64_t count = low / tile; count < low / tile + 3; ++count) {
        for (const int64_t off : {-step, int64_t{0}, step}) offer(count * tile + off);
      }
    }
    Random random(0);
    // Twice the longest period holds every remainder of it.
    const int64_t reach = std::min(high - low, 2 * kLargestUnit * kLongestUnroll) + 1;
    for (int i = 0; i < kDrawn; ++i) offer(low + static_cast<int64_t>(random.below(reach)));
    return sizes;
  }

 private:
  SizeRange range_;
  std::set<int64_t> moduli_{3, 5, 7, kLongestUnroll};
  std::vector<int64_t> tiles_;
};

}  // namespace

// Greedy set cover. A size's gain only falls, so it is counted again only when that size comes first.
std::set<int64_t> telling_sizes(const SizeRange& range, const Config& config,
                                const std::function<bool(int64_t)>& accepts) {
  const Remainders remainders(range, config);
  std::set<Remainder> covered;
  const auto gain_of = [&](int64_t size) {
    return std::ranges::count_if(remainders.of(size), [&](const Remainder& one) { return !covered.contains(one); });
  };
  // Sizes are negated, so that of equal gains the smallest comes first.
  std::priority_queue<std::pair<int64_t, int64_t>> waiting;
  for (const int64_t size : remainders.candidates()) waiting.emplace(gain_of(size), -size);
  std::set<int64_t> chosen;
  while (!waiting.empty()) {
    const auto [hoped, negated] = waiting.top();
    waiting.pop();
    const int64_t gain = gain_of(-negated);
    if (gain > 0 && gain < hoped) waiting.emplace(gain, negated);
    if (gain < hoped || !accepts(-negated)) continue;
    chosen.insert(-negated);
    for (const Remainder& one : remainders.of(-negated)) covered.insert(one);
  }
  return chosen;
}

}  // namespace vkb
