#pragma once

#include <condition_variable>
#include <limits>
#include <mutex>

#include "plan/compiler_process.h"

namespace vkb {

struct CompilerSettings {
  // The vkbench executable. A program that names none, such as a benchmark, compiles in its own process and unbounded.
  std::filesystem::path program = {};
  double timeout_seconds = 10;
  double deadline = std::numeric_limits<double>::infinity();  // Of the whole command, as now_seconds() counts.
};

// This process's. Set them before anything compiles.
CompilerSettings& compiler_settings();

// Lends each compiling thread a process, and decides how long a variant may take. Any thread may call it.
class CompilerPool {
 public:
  Compiled compile(const CompileJob& job);
  // For a variant that needed no compiling: it shows that its shader can end.
  void note_cached(const CompileJob& job);

 private:
  // How the variants of one shader have fared.
  struct Record {
    size_t overruns = 0;
    bool has_compiled = false;
    double slowest_seconds = 0;

    double allowed_seconds() const;
  };

  Compiled compile_in(CompilerProcess& process, const CompileJob& job);

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<CompilerProcess> idle_;
  size_t lent_ = 0;
  std::map<std::string, Record> records_;
};

}  // namespace vkb
