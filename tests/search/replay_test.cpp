#include "search/replay.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace vkb {
namespace {

const std::string kCache = R"({"device_name": "Toy", "kernel_name": "scan",
"tune_params_keys": ["wg", "mode"], "tune_params": {"wg": [32, 64], "mode": ["a\"}", true, 0.5]}, "cache": {
"32,a": {"wg": 32, "mode": "a\"}", "time": 0.5, "times": [0.49, 0.51]},
"32,b": {"wg": 32, "mode": true, "time": "CompilationFailedConfig"},
"64,a": {"wg": 64, "mode": "a\"}", "__error__": "RuntimeFailedConfig"},
"64,c": {"wg": 64, "mode": 0.5, "time": 2, "times": [2]}}
})";

const std::string kT4 = R"({"schema_version": "1.0.0", "results": [
{"configuration": {"wg": 32}, "times": {}, "invalidity": "correct", "correctness": 1,
 "measurements": [{"name": "GB/s", "value": 9}, {"name": "time", "value": 0.5, "unit": ""}]},
{"configuration": {"wg": 48}, "times": {"runtimes": [1, 3]}, "invalidity": "correct", "correctness": 1},
{"configuration": {"wg": 64}, "times": {"runtimes": [0.1]}, "invalidity": "correctness", "correctness": 0},
{"configuration": {"wg": 96}, "times": {}, "invalidity": "correct", "correctness": 1,
 "measurements": [{"name": "time", "value": "RuntimeFailedConfig"}]}]})";

using Times = std::vector<std::optional<double>>;
const Times kCacheTimes{0.5, std::nullopt, std::nullopt, 2.0};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

class RecordedFile : public testing::Test {
 protected:
  RecordedSpace read(std::string_view content, uint64_t max_bytes = 1 << 20) {
    write_file(folder_ / "space.json", content);
    return read_recording(folder_ / "space.json", max_bytes).at(0);
  }

  Times times(std::string_view content) {
    Times result;
    for (const auto& configuration : read(content).configurations) result.push_back(configuration.time);
    return result;
  }

  std::string gzipped(std::string_view content) {
    const gzFile file = gzopen((folder_ / "packed").string().c_str(), "wb");
    gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
    gzclose(file);
    return read_file(folder_ / "packed");
  }

  void expect_refusal(std::string_view content, std::string_view cause) {
    try {
      read(content);
      ADD_FAILURE() << "accepted, but expected: " << cause;
    } catch (const Error& error) {
      const std::string message = error.what();
      EXPECT_EQ(error.code(), ExitCode::BadInput);
      EXPECT_NE(message.find("space.json"), std::string::npos) << message;
      EXPECT_NE(message.find(cause), std::string::npos) << message;
    }
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(RecordedFile, KernelTunerCacheKeepsValuesTimesAndFailures) {
  const RecordedSpace space = read(kCache);
  EXPECT_EQ(space.name, "scan");
  EXPECT_EQ(space.parameters, (std::vector<std::string>{"wg", "mode"}));
  ASSERT_EQ(times(kCache), kCacheTimes);
  EXPECT_EQ(space.configurations[0].values, (std::vector<RecordedValue>{int64_t{32}, std::string("a\"}")}));
  EXPECT_EQ(space.configurations[1].values[1], RecordedValue(true));
  EXPECT_EQ(space.configurations[3].values[1], RecordedValue(0.5));
}

TEST_F(RecordedFile, CacheCutOffAnywhereKeepsItsCompleteEntries) {
  std::vector<size_t> entry_ends;
  for (const std::string ending : {"0.51]}", "CompilationFailedConfig\"}", "RuntimeFailedConfig\"}", "[2]}"}) {
    entry_ends.push_back(kCache.find(ending) + ending.size());
  }
  for (size_t length = 0; length < kCache.size(); ++length) {
    const auto complete = std::ranges::upper_bound(entry_ends, length) - entry_ends.begin();
    if (complete == 0) {
      EXPECT_THROW(read(kCache.substr(0, length)), Error) << length;
    } else {
      EXPECT_EQ(times(kCache.substr(0, length)), Times(kCacheTimes.begin(), kCacheTimes.begin() + complete)) << length;
    }
  }
}

TEST_F(RecordedFile, GzipMayBeWholeAppendedToOrCutOff) {
  const std::string packed = gzipped(kCache);
  EXPECT_EQ(times(packed), kCacheTimes);
  EXPECT_EQ(times(gzipped(kCache.substr(0, 200)) + gzipped(kCache.substr(200))), kCacheTimes);
  EXPECT_EQ(times(packed.substr(0, packed.size() - 16)), Times(kCacheTimes.begin(), kCacheTimes.end() - 1));
}

TEST_F(RecordedFile, T4ResultsHaveTimesOnlyWhereCorrect) {
  EXPECT_EQ(read(kT4).parameters, std::vector<std::string>{"wg"});
  EXPECT_EQ(times(kT4), (Times{0.5, 2.0, std::nullopt, std::nullopt}));
}

TEST_F(RecordedFile, BadInputIsRefusedWithItsCause) {
  expect_refusal("", "empty");
  expect_refusal("wg,time\n32,0.5\n", "not valid JSON");
  expect_refusal("[1, 2]", "neither a Kernel Tuner cache");
  expect_refusal(std::string(5000, '['), "nested");
  expect_refusal(replaced(kCache, "\"32,b\"", "\"32,b"), "line 4");
  expect_refusal(replaced(kCache, "tune_params_keys", "keys"), "'tune_params_keys'");
  expect_refusal(replaced(kCache, "\"wg\": 64, ", ""), "\"64,a\" has no value for the parameter 'wg'");
  expect_refusal(replaced(kCache, "\"time\": 2", "\"time\": -2"), "has the time -2");
  expect_refusal(replaced(kCache, "\"time\": 2", "\"time\": \"2\""), "has the time \"2\"");
  expect_refusal(R"({"tune_params_keys": [], "cache": {"": {}}})", "none of its 1 configurations has a time");
  expect_refusal(replaced(kT4, "\"time\"", "\"Time\""), "result 1 is correct but has no measurement named 'time'");
  expect_refusal(replaced(kT4, "\"correct\"", "\"Correct\""), "unknown invalidity 'Correct'");
  expect_refusal(kT4.substr(0, kT4.size() - 20), "cut off");
  expect_refusal(replaced(kT4, "{\"wg\": 48}", "{\"wg\": 48, \"rows\": 1}"), "result 2 has more parameters");
  expect_refusal(gzipped(std::string(2 << 20, ' ')), "once decompressed");
  std::string damaged = gzipped(kCache);
  damaged[damaged.size() - 6] ^= 1;
  expect_refusal(damaged, "damaged gzip");
}

RecordedSpace line(const Times& times) {
  RecordedSpace space{"line", {"x"}, {}};
  for (const auto& time : times)
    space.configurations.push_back({{static_cast<int64_t>(space.configurations.size())}, time});
  return space;
}

TEST(Replay, FailuresUseUpTheBudget) {
  const auto result = replay({line({2.0, 4.0, std::nullopt})}, {.strategy = "random", .budget = 1, .seeds = 60});
  ASSERT_EQ(result.fractions.size(), 60U);
  const auto count = [&](double fraction) {
    return static_cast<double>(std::ranges::count(result.fractions, fraction));
  };
  EXPECT_GT(count(0), 0);
  EXPECT_EQ(count(0) + count(0.5) + count(1), 60);
  EXPECT_DOUBLE_EQ(result.mean_fraction, (count(0.5) / 2 + count(1)) / 60);
}

TEST(Replay, OptimumIsTheBestOfAllSpaces) {
  const Recording recording{line({2.0, 2.0}), {"fixed", {}, {{{}, 0.5}}}, line({})};
  EXPECT_EQ(replay(recording, {.strategy = "exhaustive", .budget = 1}).mean_fraction, 0.25);
  const auto result = replay(recording, {.budget = 3});
  EXPECT_EQ(result.mean_fraction, 1);
  EXPECT_EQ(result.best_time, 0.5);
  EXPECT_EQ(result.configurations, 3U);
}

TEST(Replay, LastEntryOfARepeatedConfigurationCounts) {
  const auto result = replay({{"twice", {"x"}, {{{int64_t{1}}, 1.0}, {{1.0}, 3.0}, {{std::string("1")}, 4.0}}}}, {});
  EXPECT_EQ(result.configurations, 2U);
  EXPECT_EQ(result.best_time, 3);
}

TEST(Replay, ModelBeatsRandomAndEachSeedStandsAlone) {
  RecordedSpace space{"valley", {"x", "y", "layout"}, {}};
  for (int64_t x = 1; x <= 20; ++x) {
    for (int64_t y = 1; y <= 20; ++y) {
      const auto time = static_cast<double>(4 + std::abs(x - 13) + std::abs(y - 6));
      space.configurations.push_back({{x, y, std::string("rows")}, time});
      space.configurations.push_back({{x, y, std::string("columns")}, 2 * time});
    }
  }
  EXPECT_GT(replay({space}, {.strategy = "model", .budget = 40}).mean_fraction,
            replay({space}, {.strategy = "random", .budget = 40}).mean_fraction + 0.2);
  const auto all = replay({space}, {.budget = 12, .seeds = 6}).fractions;
  EXPECT_EQ(replay({space}, {.budget = 12, .seeds = 3, .first_seed = 3}).fractions,
            std::vector(all.begin() + 3, all.end()));
}

TEST(Replay, RefusesWhatCannotBeReplayed) {
  const Recording recording{line({1.0})};
  EXPECT_THROW(replay(recording, {.strategy = "annealing"}), Error);
  EXPECT_THROW(replay(recording, {.budget = 0}), Error);
  EXPECT_THROW(replay(recording, {.seeds = 0}), Error);
  EXPECT_THROW(replay(recording, {.batch = 0}), Error);
  EXPECT_THROW(replay({line({std::nullopt})}, {}), Error);
  EXPECT_THROW(replay({{"ragged", {"x", "y"}, {{{1.0}, 1.0}}}}, {}), Error);
}

}  // namespace
}  // namespace vkb
