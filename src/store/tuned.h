#pragma once

#include <array>

#include "base/statistics.h"
#include "store/measured.h"

// What a tuning run finds, for its printers.
namespace vkb {

struct CaseResult {
  Case shape;
  Precision precision = Precision::F32;
  std::vector<Measured> variants = {};  // Those that serve the class, with their screening times.

  // With the confirmation's times.
  std::optional<Measured> best = {};
  std::optional<Measured> baseline = {};
  std::optional<Measured> stored =
      {};  // Set when the stored winner is not `best`, being outside this command's choice.
  std::vector<Statistics> statistics = {};  // Of each pass of `best`.
  bool up_to_date = false;
  bool cut_short = false;                   // By the time limit.
  std::vector<std::string> unreached = {};  // Kernels with legal variants, of which none was tried.
  size_t legal = 0;                         // Variants that serve the class; 0 if they are too many to count.
};

// What the maintainer of an engine's shader should do with its constants.
struct Advice {
  enum class Verdict { Faster, Same, Slower, Unusable };

  // One configuration against the default, at one shape.
  struct Effect {
    Case shape;
    Config differences;  // From that shape's default.
    Verdict verdict = Verdict::Same;
    Estimate gain = {};  // The default's time over its own.
    std::string reason = {};
  };
  struct Change {
    Config config;
    std::vector<Effect> effects = {};
  };

  KernelPtr kernel;
  std::vector<std::pair<Case, Measured>> defaults = {};
  std::vector<Change> changes = {};     // Empty for "keep the default".
  std::set<std::string> fails_on = {};  // Kinds of input on which the default breaks its class.
};

inline std::string name_of(Advice::Verdict verdict) {
  return std::array{"faster", "same", "slower", "unusable"}.at(static_cast<size_t>(verdict));
}

}  // namespace vkb
