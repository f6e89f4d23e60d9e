#include "base/temporary_path.h"

#include <mutex>
#include <set>

#include "base/files.h"

namespace vkb {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kNamePrefix = "vkbench-";
constexpr std::string_view kLockSuffix = ".lock";
constexpr size_t kTokenLength = 32;

struct Temporaries {
  std::mutex mutex;
  std::set<fs::path> live;
  std::set<fs::path> swept_folders;
};

// Never destroyed: another thread may ask for it while the process exits.
Temporaries& temporaries() {
  static auto& all = *new Temporaries;
  return all;
}

fs::path lock_of(fs::path path) { return path.concat(kLockSuffix); }

bool is_lock_name(std::string_view name) {
  if (!name.starts_with(kNamePrefix) || !name.ends_with(kLockSuffix)) return false;
  const auto token = name.substr(kNamePrefix.size(), name.size() - kNamePrefix.size() - kLockSuffix.size());
  return token.size() == kTokenLength && token.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// The lock comes first and goes last, so that a kill at any moment leaves nothing that lacks one.
void remove_with_lock(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) fs::remove(lock_of(path), error);
}

}  // namespace

TemporaryPath::TemporaryPath(const fs::path& folder, std::error_code& error) {
  // Another process may take the file for abandoned between its making and its locking.
  do {
    path_ = folder / std::string(kNamePrefix).append(unique_token());
    lock_.emplace(lock_of(path_), FileLock::Open::New, error);
  } while (!error && (lock_->result() == FileLock::Result::Busy || !fs::exists(lock_of(path_), error)));
  const std::scoped_lock guard(temporaries().mutex);
  temporaries().live.insert(path_);
}

TemporaryPath::~TemporaryPath() {
  const std::scoped_lock guard(temporaries().mutex);
  temporaries().live.erase(path_);
  remove_with_lock(path_);
}

void TemporaryPath::remove_every_one() {
  const std::scoped_lock guard(temporaries().mutex);
  for (const fs::path& path : temporaries().live) remove_with_lock(path);
}

void TemporaryPath::remove_abandoned(const fs::path& folder) {
  if (const std::scoped_lock guard(temporaries().mutex); !temporaries().swept_folders.insert(folder).second) return;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path& lock_path = entry->path();
    if (!is_lock_name(lock_path.filename().string()) || !belongs_to_user(lock_path)) continue;
    std::error_code ignored;
    if (!fs::is_regular_file(entry->symlink_status(ignored)) || entry->file_size(ignored) != 0) continue;
    const FileLock lock(lock_path, FileLock::Open::Existing, ignored);
    const fs::path path = fs::path(lock_path).replace_extension();
    if (lock.result() != FileLock::Result::Held) continue;
    if (belongs_to_user(path) || !fs::exists(fs::symlink_status(path, ignored))) remove_with_lock(path);
  }
}

}  // namespace vkb
