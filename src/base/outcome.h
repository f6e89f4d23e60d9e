#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

// The words that every layer uses for a variant and what became of it.
namespace vkb {

enum class Status { Ok, Wrong, Skipped, CompileError, Timeout, Crashed };
enum class Precision { F32, F16, I8 };  // The strictest first.
enum class CacheMode { Warm, Cold };

std::string name_of(Status status);
std::string name_of(Precision precision);
std::string name_of(CacheMode mode);
Status parse_status(std::string_view name);
Precision parse_precision(std::string_view name);
CacheMode parse_cache_mode(std::string_view name);

inline constexpr std::array kPrecisions{Precision::F32, Precision::F16, Precision::I8};

// A variant keeps the promise of its own class, and of every looser one.
inline bool serves(Precision variant, Precision wanted) { return variant <= wanted; }

// Each value is a whole number or a word.
using Config = std::map<std::string, Value>;

// A parameter's value as people type it. Throws an input error.
Value parse_setting(std::string_view text);

// "ROWS=4 WG=128"
std::string to_text(const Config& config);

struct Outcome {
  Status status = Status::Ok;
  std::string reason = {};
  double nmse = 0;
  std::vector<double> samples_us = {};  // Each is the time of one run of the plan.
  uint32_t batch = 0;                   // Runs per sample.
  double canary = 0;                    // The canary's time over its best; 0 where there is none.

  bool ok() const { return status == Status::Ok; }
  // Whether a stored winner with this outcome must no longer be served. A time-out says as much about --timeout as
  // about the variant.
  bool refutes() const { return !ok() && status != Status::Skipped && status != Status::Timeout; }
};

}  // namespace vkb
