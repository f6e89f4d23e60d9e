#include "search/confirm.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <numeric>
#include <string>

#include "base/random.h"
#include "base/statistics.h"

namespace vkb {
namespace {

constexpr double kLeastGain = 0.01;

// Each benchmark is one sample, named by its contender's index.
class SampleCollector final : public benchmark::BenchmarkReporter {
 public:
  explicit SampleCollector(std::vector<Outcome>& results) : results_(results) {}

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      Outcome& result = results_.at(std::stoul(run.run_name.function_name));
      if (result.ok()) result.samples_us.push_back(run.GetAdjustedRealTime());
    }
  }

 private:
  std::vector<Outcome>& results_;
};

// The library reads BENCHMARK_* variables, which a user's CI may have set for benchmarks of its own.
void override_environment() {
  static std::vector<std::string> flags{"vkbench", "--benchmark_out=", "--benchmark_list_tests=false",
                                        "--benchmark_enable_random_interleaving=false",
                                        "--benchmark_min_warmup_time=0"};
  std::vector<char*> arguments;
  for (std::string& flag : flags) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
}

void add_sample(Outcome& result, const Outcome& sample, benchmark::State& state) {
  if (!sample.ok()) {
    result = sample;
    return;
  }
  result.batch = sample.batch;
  result.canary = std::max(result.canary, sample.canary);
  state.SetIterationTime(sample.samples_us.at(0) * 1e-6);
}

}  // namespace

std::vector<Outcome> run_rounds(size_t contenders, size_t rounds, uint64_t seed, const TakeSample& take,
                                const Wait& wait) {
  std::vector<Outcome> results(contenders);
  if (contenders == 0) return results;
  static std::mutex library;
  std::unique_lock lock(library, std::try_to_lock);
  if (!lock) wait([&] { lock.lock(); });
  override_environment();
  std::exception_ptr failure;
  std::vector<size_t> order(contenders);
  std::iota(order.begin(), order.end(), size_t{0});
  Random random(seed);
  for (size_t round = 0; round < rounds; ++round) {
    random.shuffle(order);
    for (const size_t index : order) {
      const auto one_sample = [&, index](benchmark::State& state) {
        for ([[maybe_unused]] auto iteration : state) {
          try {
            if (!failure && results[index].ok()) add_sample(results[index], take(index, results[index].batch), state);
          } catch (...) {
            failure = std::current_exception();
          }
        }
      };
      // Left to choose the count itself, the library reports a cold first sample, or never ends.
      benchmark::RegisterBenchmark(std::to_string(index).c_str(),
                                   one_sample)  // NOLINT(readability-redundant-string-cstr): 1.7
          ->UseManualTime()
          ->Iterations(1)
          ->Repetitions(1)
          ->Unit(benchmark::kMicrosecond);
    }
  }
  SampleCollector collector(results);
  benchmark::RunSpecifiedBenchmarks(&collector, ".");
  benchmark::ClearRegisteredBenchmarks();
  if (failure) std::rethrow_exception(failure);
  return results;
}

std::optional<size_t> pick_winner(const std::vector<Outcome>& results, const std::vector<size_t>& eligible,
                                  std::optional<size_t> incumbent) {
  std::optional<size_t> fastest;
  bool incumbent_stands = false;
  for (const size_t index : eligible) {
    if (!results[index].ok()) continue;
    incumbent_stands = incumbent_stands || index == incumbent;
    if (!fastest || estimate_ratio(results[index].samples_us, results[*fastest].samples_us).median < 1) fastest = index;
  }
  if (!incumbent_stands) return fastest;
  const bool clearly_faster =
      estimate_ratio(results[*fastest].samples_us, results[*incumbent].samples_us).high < 1 - kLeastGain;
  return clearly_faster ? fastest : incumbent;
}

}  // namespace vkb
