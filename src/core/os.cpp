#include "core/os.h"

#include <uv.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#ifndef _WIN32
#include <sys/ioctl.h>
#include <sys/resource.h>
#endif

#include "core/error.h"

namespace vkb {
namespace fs = std::filesystem;
namespace {

fs::path query_path(int (*query)(char*, size_t*), const char* what) {
  std::array<char, 4096> buffer{};
  size_t length = buffer.size();
  if (const int error = query(buffer.data(), &length)) {
    throw environment_error("cannot find {}: {}", what, uv_strerror(error));
  }
  return std::string(buffer.data(), length);
}

fs::path user_folder(const char* xdg_variable, [[maybe_unused]] const char* under_home) {
  if (const auto folder = environment_variable(xdg_variable)) return fs::path(*folder) / "vkbench";
#ifdef _WIN32
  if (const auto folder = environment_variable("LOCALAPPDATA")) return fs::path(*folder) / "vkbench";
#endif
  return query_path(uv_os_homedir, "the home folder") / under_home / "vkbench";
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (!value || *value == '\0') return std::nullopt;
  return value;
}

fs::path executable_path() { return query_path(uv_exepath, "the vkbench executable"); }
fs::path user_data_folder() { return user_folder("XDG_DATA_HOME", ".local/share"); }

fs::path user_cache_folder() {
  if (const auto folder = environment_variable("VKBENCH_CACHE")) return *folder;
  return user_folder("XDG_CACHE_HOME", ".cache");
}

size_t core_count() {
  static const size_t cores = uv_available_parallelism();
  return cores;
}

uint64_t host_memory_bytes() {
  const uint64_t limit = uv_get_constrained_memory();
  return limit > 0 ? std::min(limit, uv_get_total_memory()) : uv_get_total_memory();
}

std::optional<size_t> terminal_width(std::FILE* stream) {
  if (uv_guess_handle(fileno(stream)) != UV_TTY) return std::nullopt;
#ifndef _WIN32
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
#endif
  return 80;
}

void survive_failed_writes() {
#ifndef _WIN32
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
#endif
}

void disable_core_dumps() {
#ifndef _WIN32
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
#endif
}

std::string signal_name(int signal) {
  switch (signal) {
    case SIGSEGV:
      return "SIGSEGV";
    case SIGABRT:
      return "SIGABRT";
    case SIGFPE:
      return "SIGFPE";
    case SIGILL:
      return "SIGILL";
    case SIGKILL:
      return "SIGKILL";
    case SIGBUS:
      return "SIGBUS";
    default:
      return fmt::format("signal {}", signal);
  }
}

bool is_sent_from_outside(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

}  // namespace vkb
