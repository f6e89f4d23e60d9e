#include "base/os.h"

#include <uv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#else
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/error.h"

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
  // Through libuv, which gives UTF-8 on Windows too.
  std::string value(256, '\0');
  size_t length = value.size();
  int error = uv_os_getenv(name, value.data(), &length);
  if (error == UV_ENOBUFS) {
    value.resize(length);
    error = uv_os_getenv(name, value.data(), &length);
  }
  if (error != 0 || length == 0) return std::nullopt;
  return value.substr(0, length);
}

std::vector<std::string> program_arguments(int count, [[maybe_unused]] char** arguments) {
#ifdef _WIN32
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) words.push_back(fs::path(wide[i]).string());
  LocalFree(static_cast<void*>(wide));
  return words;
#else
  return {arguments + std::min(count, 1), arguments + count};
#endif
}

void use_utf8_bytes_for_output() {
#ifdef _WIN32
  _setmode(_fileno(stdout), _O_BINARY);
  SetConsoleOutputCP(CP_UTF8);
#endif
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

uint64_t free_memory_bytes() {
  // Before 1.45, libuv counts cached files as used.
  return uv_version() < 0x012D00 ? host_memory_bytes() : std::min(host_memory_bytes(), uv_get_free_memory());
}

uint64_t resident_bytes() {
  size_t bytes = 0;
  uv_resident_set_memory(&bytes);
  return bytes;
}

bool belongs_to_user(const fs::path& path) {
#ifdef _WIN32
  // Each user has a temporary folder of their own, and access lists guard the rest.
  std::error_code ignored;
  return fs::exists(path, ignored);
#else
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid();
#endif
}

bool lacks_file_locks([[maybe_unused]] const fs::path& path) {
#ifdef _WIN32
  return false;
#else
  // Of its folder, since to close the file itself would release this process's locks on it.
  const int folder = open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  struct flock asked{};
  asked.l_type = F_RDLCK;
  const bool lacks =
      folder >= 0 && fcntl(folder, F_SETLK, &asked) != 0 && (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP);
  if (folder >= 0) close(folder);
  return lacks;
#endif
}

FileLock::FileLock(const fs::path& path, Open open, std::error_code& error) {
  const int flags = UV_FS_O_RDWR | (open == Open::New ? UV_FS_O_CREAT | UV_FS_O_EXCL : UV_FS_O_NOFOLLOW);
  uv_fs_t request;
  descriptor_ = uv_fs_open(nullptr, &request, path.string().c_str(), flags, 0600, nullptr);
  error.assign(descriptor_ < 0 ? uv_fs_get_system_error(&request) : 0, std::system_category());
  uv_fs_req_cleanup(&request);
  if (descriptor_ < 0) return;
#ifdef _WIN32
  OVERLAPPED start{};
  const bool held =
      LockFileEx(uv_get_osfhandle(descriptor_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &start);
  const bool busy = !held && GetLastError() == ERROR_LOCK_VIOLATION;
#else
  const bool held = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  const bool busy = !held && errno == EWOULDBLOCK;
#endif
  result_ = held ? Result::Held : busy ? Result::Busy : Result::Failed;
}

FileLock::~FileLock() {
  if (descriptor_ < 0) return;
  uv_fs_t request;
  uv_fs_close(nullptr, &request, descriptor_, nullptr);
  uv_fs_req_cleanup(&request);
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

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
#endif
}

void disable_core_dumps() {
#ifdef _WIN32
  SetErrorMode(SEM_NOGPFAULTERRORBOX);
#else
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
#endif
}

void kill_session([[maybe_unused]] int leader) {
#ifndef _WIN32
  if (getsid(leader) == leader) kill(-leader, SIGKILL);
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
#ifdef SIGBUS
    case SIGBUS:
      return "SIGBUS";
#endif
    default:
      return fmt::format("signal {}", signal);
  }
}

bool is_sent_from_outside(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

}  // namespace vkb
