#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

// All that differs between operating systems.
namespace vkb {

// Nothing for a variable that is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// In UTF-8, without the program's name.
std::vector<std::string> program_arguments(int count, char** arguments);

// Otherwise Windows changes the line ends in a table that is written to a pipe, and garbles "µs".
void use_utf8_bytes_for_output();

std::filesystem::path executable_path();
std::filesystem::path user_data_folder();
std::filesystem::path user_cache_folder();
size_t core_count();
uint64_t host_memory_bytes();
// What can be had without swapping.
uint64_t free_memory_bytes();
// Of this process.
uint64_t resident_bytes();

// Of a link, not of what it points to. False if there is nothing at the path.
bool belongs_to_user(const std::filesystem::path& path);

// Whether the file system that holds this file refuses the locks that SQLite takes.
bool lacks_file_locks(const std::filesystem::path& path);

// An exclusive lock on a file, which ends with this object or its process. Children do not inherit it.
class FileLock {
 public:
  enum class Open { New, Existing };
  enum class Result { Held, Busy, Failed };

  // Never waits. `error` says why the file could not be opened; a file system without locks sets none.
  FileLock(const std::filesystem::path& path, Open open, std::error_code& error);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  Result result() const { return result_; }

 private:
  int descriptor_ = -1;
  Result result_ = Result::Failed;
};

// The width in columns, or nothing when the stream is no terminal.
std::optional<size_t> terminal_width(std::FILE* stream);

// Makes a write to a closed pipe, or past a file size limit, fail with an error code instead of ending the process.
void survive_failed_writes();

// For a process that makes one large tensor after another: fresh pages cost more than filling them does.
void keep_freed_memory();
// Crashes are routine in a worker, and a core file of a GPU process is gigabytes.
void disable_core_dumps();

// Kills a process that was started in a session of its own, and all that it started. Nothing happens to any other, or
// on Windows, where libuv ends a process's children with it.
void kill_session(int leader);

// "SIGSEGV", or the number where it has no common name.
std::string signal_name(int signal);
// Whether a person or the system sends this signal, as opposed to a fault in the process.
bool is_sent_from_outside(int signal);

// Seconds on a clock that never steps; only differences mean anything.
inline double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace vkb
