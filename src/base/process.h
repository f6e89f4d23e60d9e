#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vkb {

// A child process with one pipe in and one out. It is killed when this object goes.
class Process {
 public:
  struct Options {
    std::vector<std::string> command;
    std::map<std::string, std::string> environment = {};  // Added to ours.
    // Where the child writes what `received` collects. With 1, its standard error is collected too; otherwise both
    // go to our standard error.
    int output_descriptor = 1;
    // Out of the terminal's reach, so that Ctrl-C cannot look like a crash of the child. What it started is killed
    // with it.
    bool detached = false;
    bool shows_errors = false;   // Its standard error goes to ours in any case.
    std::string folder = {};     // Where it starts; empty for ours.
    bool in_foreground = false;  // It has no pipes: it reads our standard input, and writes to our standard error.
    bool keeps_output = false;   // In the foreground, its standard output is ours instead.
  };
  enum class Wait { Done, TimedOut, Ended };

  // Throws an input error if it cannot be started.
  explicit Process(const Options& options);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void send(std::string bytes);
  // As Ctrl-C does.
  void interrupt();
  // Collects output until `done` says so, the time is up, or the child has ended and all its output is in.
  Wait wait(double seconds, const std::function<bool()>& done);
  std::string& received();

  // After Wait::Ended.
  int exit_code() const;
  int signal() const;
  std::string ending() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Blocking reads and writes for the child's side. False at the end of the stream or on an error.
bool read_descriptor(int descriptor, std::string& append_to);
bool write_descriptor(int descriptor, std::string_view bytes);

// Replaces this process by the command, with these variables added to ours. Windows cannot, so there this one waits
// and ends with its exit code.
[[noreturn]] void become(std::vector<std::string> command, const std::map<std::string, std::string>& environment);

// For a child whose parent has gone. It runs no destructors, since tearing down a lost or hung device can block for
// ever, but leaves no temporary folder and, if it is detached, no process.
[[noreturn]] void exit_as_orphan();
// For a child that is sent nothing: from now on it exits as soon as its parent is gone.
void end_with_parent();

}  // namespace vkb
