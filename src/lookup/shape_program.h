#pragma once

#include "lookup/case_slots.h"

namespace vkb::lookup {

// The steps and guards of a recipe that depend on the case, arranged for speed.
class ShapeProgram {
 public:
  ShapeProgram() = default;
  // The recipe must be sound, and `device_values` the results of its device steps.
  ShapeProgram(const Recipe& recipe, std::vector<int64_t> device_values);

  // Computes every value that a plan is made from. False if a guard fails.
  bool admits(const Slots& slots, std::array<int64_t, kMaxSteps>& values) const;
  // Of the main pass, whatever the guards say; 1 if there is none.
  int64_t workgroups(const Slots& slots) const;

 private:
  // A value passes if it is one of the `width` + 1 from `low` on, which may wrap around.
  struct Limit {
    uint64_t low;
    uint64_t width;
    uint16_t value;
  };

  Limit limit_for(uint16_t guard, const Step& step) const;

  std::vector<int64_t> device_values_;
  std::vector<PlacedStep> steps_;
  std::vector<Limit> limits_;
  std::vector<uint16_t> main_groups_;
  std::vector<PlacedStep> group_steps_;  // The few that main_groups_ needs.
};

}  // namespace vkb::lookup
