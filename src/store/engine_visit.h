#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vkb {

// What `tune` found in one program.
struct EngineVisit {
  // One shader at one shape. The times are of one call.
  struct Dispatch {
    std::string shader;
    std::string case_text;  // Empty for a shader that vkbench does not know.
    int64_t calls = 0;
    double engine_us = 0;
    double tuned_us = 0;
    std::string winner;  // Empty for the engine's own.
    bool is_covered = false;
  };

  // File names alone: the rest of a command line may hold a key.
  std::string program;
  std::string model;
  std::vector<Dispatch> dispatches = {};
  std::string started = {};
};

}  // namespace vkb
