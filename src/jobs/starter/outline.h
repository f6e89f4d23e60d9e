#pragma once

#include <filesystem>

#include "plan/shader_uses.h"

namespace vkb {

// The keys of an op with one axis, and with two or three.
inline constexpr std::array kStarterKeys{"n", "width", "height", "depth"};

struct ShaderRequest {
  std::filesystem::path path;
  std::string entry;                 // Empty for its only one, or for main.
  std::vector<std::string> defines;  // NAME=VALUE
  std::vector<std::string> compile;
};

// What a manifest must say of a shader, as far as the shader tells.
struct Outline {
  // With the other views of its buffer.
  struct Slot {
    std::string name;
    Reflection::Resource resource;
    ResourceUse use;
  };
  struct Knob {
    std::string name;
    Value present;
    std::optional<uint32_t> spec_id = {};
  };

  std::string entry;
  Reflection shader;
  std::vector<Slot> slots;  // By set and binding.
  std::vector<Knob> knobs;
  bool may_resize = false;  // Its workgroup is fixed, and nothing seems to hang on that size.
};

// Compiles it, with `request.defines`. Throws an input error.
Outline outline_of(const ShaderRequest& request);

// For an op called `name`, with guessed sizes. `shader_path` is as the manifest is to name it.
std::string starter_manifest(const Outline& outline, const ShaderRequest& request, const std::string& name,
                             const std::string& shader_path);

}  // namespace vkb
