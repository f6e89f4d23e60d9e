#include "child.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/os.h"
#include "environment.h"

namespace vkb::test {

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  return stream << "exit code " << finished.exit_code << ", signal " << finished.signal << "\nstandard output:\n"
                << finished.out << "standard error:\n"
                << finished.err;
}

Child::Child(const Arguments& arguments) : Child(vkbench_executable(), arguments) {}

Child::Child(const std::filesystem::path& program, const Arguments& arguments) {
  Arguments command = Arguments{program} + arguments;
  std::vector<char*> pointers;
  for (std::string& word : command) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  const int out = open((streams_ / "out").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const int err = open((streams_ / "err").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

  id_ = fork();
  if (id_ == 0) {
    setpgid(0, 0);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    // An ignored signal would stay ignored across exec.
    for (const int number : {SIGINT, SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
    execv(pointers[0], pointers.data());
    _exit(127);
  }
  close(out);
  close(err);
  if (id_ < 0) throw std::runtime_error("cannot fork");
}

Child::~Child() {
  if (id_ == 0) return;
  kill_at_once();
  waitpid(id_, nullptr, 0);
}

void Child::press_ctrl_c() const {
  if (id_ > 0) kill(-id_, SIGINT);
}

void Child::kill_at_once() const {
  if (id_ > 0) kill(id_, SIGKILL);
}

void Child::limit_file_size(size_t bytes) const {
  const rlimit limit{bytes, bytes};
  if (id_ == 0 || prlimit(id_, RLIMIT_FSIZE, &limit, nullptr) != 0) throw std::runtime_error("cannot set the limit");
}

Finished Child::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          read_file(streams_ / "out"), read_file(streams_ / "err")};
}

bool eventually(const std::function<bool()>& condition) {
  for (const double end = now_seconds() + 60; now_seconds() < end;) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return false;
}

bool all_descendants_end() {
  if (eventually([] { return waitpid(-1, nullptr, WNOHANG) < 0; })) return true;
  std::ifstream children("/proc/thread-self/children");
  for (pid_t id = 0; children >> id;) kill(id, SIGKILL);
  return false;
}

}  // namespace vkb::test
