#include "output/run_report.h"

#include <algorithm>

#include "base/text.h"

namespace vkb {
namespace {

constexpr std::array kRegisterNames{"register count", "vgprs",          "numusedvgprs",   "max live registers",
                                    "gprs",           "registers used", "number of gprs", "work registers"};
constexpr std::array kSpillNames{"local memory size",      "spilled vgprs", "spill count",
                                 "scratchmemusageinbytes", "spills",        "stp count",
                                 "spills to memory",       "spill cost"};
constexpr std::array kOccupancyNames{"subgroups per simd", "max waves per core", "max warps/sm", "threads"};

}  // namespace

std::optional<RegisterUse> register_use(const std::vector<Statistics>& passes) {
  RegisterUse use;
  for (const Statistics& statistics : passes) {
    for (const auto& [name, value] : statistics) {
      if (std::ranges::count(kRegisterNames, lower(name)) > 0) use.registers = std::max(use.registers, value);
      if (std::ranges::count(kSpillNames, lower(name)) > 0) use.spilled = std::max(use.spilled, value);
      if (std::ranges::count(kOccupancyNames, lower(name)) > 0)
        use.occupancy = std::min(use.occupancy.value_or(value), value);
    }
  }
  return use.registers > 0 ? std::optional(use) : std::nullopt;
}

}  // namespace vkb
