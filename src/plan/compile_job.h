#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "plan/sources.h"

namespace vkb {

struct PassRecipe;

struct CompileJob {
  const Sources* sources = nullptr;
  std::string shader;
  std::string source_hash;  // Of the shader and its includes.
  std::map<std::string, std::string> defines = {};
  bool optimize = false;
  bool vulkan13 = false;
  std::string entry = "main";
  const PassRecipe* pass = nullptr;  // For its own compile command, if it has one.

  // A file of the sources, in which the shader's own #define of each of these macros has the job's value.
  std::string text_of(const std::string& key) const;
};

struct Compiled {
  Outcome outcome;  // Ok, CompileError, Timeout, or Skipped when the compiler is too old for the shader.
  std::vector<uint32_t> spirv = {};
};

inline std::string_view spirv_bytes(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

inline std::vector<uint32_t> spirv_words(std::string_view bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(words.data()), spirv_bytes(words).size());
  return words;
}

}  // namespace vkb
