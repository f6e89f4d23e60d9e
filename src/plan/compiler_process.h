#pragma once

#include <filesystem>
#include <memory>

#include "base/process.h"
#include "plan/compile_job.h"

namespace vkb {

// The argument that makes the vkbench executable a compiler.
inline constexpr const char* kCompilerArgument = "--internal-compiler";

// Compiles what a CompilerProcess sends, until its parent goes away.
[[noreturn]] void serve_as_compiler();

// shaderc in a child process, which is started when needed and replaced when a shader has cost it its life.
class CompilerProcess {
 public:
  struct Attempt {
    Compiled compiled;
    double seconds = 0;    // Without the child's start-up.
    bool overran = false;  // It was stopped at the limit on time or on memory.
  };

  explicit CompilerProcess(std::filesystem::path program) : program_(std::move(program)) {}

  Attempt compile(const CompileJob& job, double seconds);

 private:
  void start();

  std::filesystem::path program_;
  std::unique_ptr<Process> process_;
};

// The outcome of a shader that got no more time. `explanation` follows the shader's name.
Outcome compile_timeout(const CompileJob& job, const std::string& explanation);
// Such an outcome is about the time that this command allowed, so no database keeps it.
bool is_compile_timeout(const Outcome& outcome);

}  // namespace vkb
