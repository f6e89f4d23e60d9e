#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/plan.h"

namespace vkb {

// What a SPIR-V module asks of the device and of its caller, once its specialisation constants have their values.
struct Reflection {
  struct Number {
    uint64_t bytes = 0;
    bool is_float = false;
    bool is_signed = false;

    // As a manifest names types: "f32", "u8".
    std::string name() const { return (is_float ? "f" : is_signed ? "i" : "u") + std::to_string(8 * bytes); }
  };

  // Of a block of push constants or uniform values. Those of a structure in it are named "outer.inner", and a nameless
  // one by its place: "0".
  struct Member {
    std::string name;
    std::vector<size_t> words = {};  // The place of each of its numbers. None unless those are of 32 or 64 bits.
    Number number = {};
    bool is_pointer = false;
  };

  struct Resource {
    uint32_t id = 0;
    uint32_t set = 0;
    uint32_t binding = 0;
    std::vector<std::string> names = {};        // The variable's, its block's, and that of the block's last member.
    std::optional<Descriptor> descriptor = {};  // Nothing for a kind that vkbench cannot bind.
    bool is_used = true;
    bool readable = true;
    bool writable = true;
    Number number = {};          // What a buffer ends in, or what an image gives.
    uint64_t element_bytes = 0;  // Of a buffer's last array.
    uint64_t block_bytes = 0;
    std::vector<Member> members = {};
    uint32_t view_type = 0;   // A VkImageViewType.
    std::string format = {};  // As GLSL spells it; empty if the shader names none.

    bool is_image() const { return descriptor > kSampler && descriptor <= kStorageImage; }
    size_t image_axes() const { return std::min(view_type + 1, 3U); }
    // In GLSL; HLSL numbers its registers of each kind apart.
    bool is_view_of(const Resource& other) const {
      return set == other.set && binding == other.binding && descriptor == other.descriptor;
    }
    // "picture", or "1.0" for a set and a binding.
    std::string title() const;
  };

  struct Constant {
    std::string name;
    uint32_t bits = 0;
  };

  std::array<uint64_t, 3> workgroup{1, 1, 1};
  uint64_t shared_bytes = 0;
  uint64_t push_bytes = 0;
  std::vector<Member> push_members;
  std::vector<Resource> resources;
  std::set<uint32_t> spec_ids;
  std::map<uint32_t, Constant> spec_constants;  // By ID.
  std::array<std::optional<uint32_t>, 3> workgroup_spec_ids;
  std::set<uint32_t> float_spec_ids;
  std::set<uint32_t> wide_spec_ids;  // Of another size than 32 bits.
  std::set<uint32_t> capabilities;
  bool asks_lengths = false;
  bool counts_groups = false;
};

// Throws an input error for anything that is not a compute module with the program's entry point.
Reflection reflect(const Program& program);

// Throws an input error.
void require_bindable(const Reflection::Resource& resource, const std::string& prefix = "");

}  // namespace vkb
