#pragma once

#include <sys/types.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "base/files.h"

namespace vkb::test {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);

struct Finished {
  int exit_code = -1;  // -1 if a signal ended it.
  int signal = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Finished& finished);

// The vkbench executable, started as a shell starts a job: in a process group of its own.
class Child {
 public:
  explicit Child(const Arguments& arguments);
  // Another program.
  Child(const std::filesystem::path& program, const Arguments& arguments);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  void press_ctrl_c() const;
  // The process alone, not its group.
  void kill_at_once() const;
  // As `ulimit -f` does, but not for a worker that is already running: lavapipe keeps its memory in a file.
  void limit_file_size(size_t bytes) const;
  Finished wait();

 private:
  TemporaryFolder streams_;
  pid_t id_ = 0;
};

// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

// Whether every process that this one started, directly or not, ends by itself. Those that do not are killed.
bool all_descendants_end();

}  // namespace vkb::test
