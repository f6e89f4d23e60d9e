#pragma once

#include <future>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/disk_cache.h"
#include "core/outcome.h"
#include "kernel/sources.h"

namespace vkb {

struct CompileJob {
  const Sources* sources = nullptr;
  std::string shader;
  std::string source_hash;  // Of the shader and its includes.
  std::map<std::string, std::string> defines = {};
  bool optimize = false;
  bool vulkan13 = false;
};

struct Compiled {
  Outcome outcome;  // Ok, CompileError, or Skipped when the compiler is too old for the shader.
  std::vector<uint32_t> spirv = {};
};

// GLSL to SPIR-V through shaderc, each distinct job once. Any thread may call it.
class Compiler {
 public:
  Compiler();

  const Compiled& compile(const CompileJob& job);

  // Changes with the compiler; part of what makes a result stale.
  static const std::string& version();

 private:
  Compiled load_or_compile(const CompileJob& job, const std::string& key) const;

  DiskCache disk_;
  std::mutex mutex_;
  std::map<std::string, std::shared_future<Compiled>> jobs_;
};

}  // namespace vkb
