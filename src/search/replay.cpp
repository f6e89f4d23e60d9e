#include "search/replay.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/error.h"
#include "search/strategy.h"

namespace vkb {
namespace {

constexpr double kNoTime = std::numeric_limits<double>::infinity();

// Numbers sort by value, so that 1 and 1.0 are the same; words follow them.
using Level = std::variant<double, std::string>;

Level level_of(const RecordedValue& value) {
  return std::visit(
      []<class T>(const T& held) -> Level {
        if constexpr (std::is_same_v<T, std::string>) {
          return held;
        } else {
          return static_cast<double>(held);
        }
      },
      value);
}

struct Table {
  std::vector<std::vector<double>> dimensions;
  std::map<Point, std::optional<double>> times;
};

Table tabulate(const RecordedSpace& space) {
  std::vector<std::map<Level, uint32_t>> indices(space.parameters.size());
  for (const auto& configuration : space.configurations) {
    if (configuration.values.size() != indices.size()) {
      throw input_error("a configuration of {} has {} values for {} parameters", space.name,
                        configuration.values.size(), indices.size());
    }
    for (size_t i = 0; i < indices.size(); ++i) indices[i].try_emplace(level_of(configuration.values[i]));
  }
  Table table;
  for (auto& levels : indices) {
    auto& values = table.dimensions.emplace_back();
    for (auto& [level, index] : levels) {
      index = static_cast<uint32_t>(values.size());
      values.push_back(std::holds_alternative<double>(level) ? std::get<double>(level) : word_level(index));
    }
  }
  for (const auto& [values, time] : space.configurations) {
    Point point;
    for (size_t i = 0; i < indices.size(); ++i) point.push_back(indices[i].at(level_of(values[i])));
    table.times[point] = time && *time > 0 && std::isfinite(*time) ? time : std::nullopt;
  }
  return table;
}

double best_time_found(const std::vector<Table>& tables, const ReplayOptions& options, uint64_t seed) {
  std::vector<SearchSpace> spaces;
  for (const Table& table : tables) {
    spaces.push_back({table.dimensions, [&table](const Point& point) { return table.times.contains(point); }});
  }
  const auto strategy = make_strategy(options.strategy, std::move(spaces), options.budget, seed);
  double best = kNoTime;
  for (size_t tried = 0; tried < options.budget;) {
    const auto batch = strategy->propose(std::min(options.batch, options.budget - tried));
    if (batch.empty()) break;
    for (const Proposal& proposal : batch) {
      const auto time = tables[proposal.space].times.at(proposal.point);
      strategy->observe(proposal, time);
      best = std::min(best, time.value_or(kNoTime));
    }
    tried += batch.size();
  }
  return best;
}

}  // namespace

ReplayResult replay(const Recording& recording, const ReplayOptions& options) {
  if (options.budget == 0) throw input_error("the budget must be at least 1");
  if (options.seeds == 0) throw input_error("the number of seeds must be at least 1");
  if (options.batch == 0) throw input_error("the batch size must be at least 1");

  ReplayResult result;
  result.best_time = kNoTime;
  std::vector<Table> tables;
  for (const RecordedSpace& space : recording) {
    const Table& table = tables.emplace_back(tabulate(space));
    result.configurations += table.times.size();
    for (const auto& [point, time] : table.times) result.best_time = std::min(result.best_time, time.value_or(kNoTime));
  }
  if (result.best_time == kNoTime) {
    throw input_error("none of the {} recorded configurations has a time", result.configurations);
  }
  for (size_t search = 0; search < options.seeds; ++search) {
    result.fractions.push_back(result.best_time / best_time_found(tables, options, options.first_seed + search));
    result.mean_fraction += result.fractions.back();
  }
  result.mean_fraction /= static_cast<double>(options.seeds);
  return result;
}

}  // namespace vkb
