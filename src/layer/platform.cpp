#include "layer/platform.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/file.h>
#endif

namespace vkb::layer {

#ifdef _WIN32

std::string variable(const char* name) {
  const wchar_t* value = _wgetenv(std::filesystem::path(name).c_str());
  return value ? std::filesystem::path(value).string() : "";
}

void stay_loaded() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(stay_loaded), &module);
}

FileTurn::FileTurn(const std::filesystem::path& path)
    : descriptor_(_wopen(path.c_str(), O_RDWR | O_CREAT | O_NOINHERIT, 0600)) {
  // A lock keeps out this process's other handles too, so it is on a byte far past the end.
  OVERLAPPED start{};
  start.OffsetHigh = 1 << 30;
  is_held_ = descriptor_ >= 0 && LockFileEx(reinterpret_cast<HANDLE>(_get_osfhandle(descriptor_)),
                                            LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &start);
}

#else

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

// The linker has marked it so.
void stay_loaded() {}

FileTurn::FileTurn(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)),
      is_held_(descriptor_ >= 0 && flock(descriptor_, LOCK_EX) == 0) {}

#endif

FileTurn::~FileTurn() {
  if (descriptor_ >= 0) close(descriptor_);
}

int process_number() { return getpid(); }

}  // namespace vkb::layer
