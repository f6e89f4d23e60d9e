#pragma once

#include <future>
#include <map>
#include <mutex>
#include <string>

#include "base/disk_cache.h"
#include "plan/compiler_pool.h"

namespace vkb {

// Source to SPIR-V, each distinct job once, and within the bounds of compiler_settings(). Any thread may
// call it.
class Compiler {
 public:
  // The harness's shaders are no variants: they take nothing from a user, and --timeout is not about them.
  enum class For { Kernels, Harness };

  Compiler() : Compiler(For::Kernels) {}
  explicit Compiler(For shaders);

  const Compiled& compile(const CompileJob& job);

  // Changes with the compiler; part of what makes a result stale.
  static const std::string& version();

 private:
  Compiled load_or_compile(const CompileJob& job, const std::string& key);

  For shaders_;
  DiskCache disk_;
  CompilerPool pool_;
  std::mutex mutex_;
  std::map<std::string, std::shared_future<Compiled>> jobs_;
};

}  // namespace vkb
