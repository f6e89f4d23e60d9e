#include "base/file_claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

namespace vkb {
namespace fs = std::filesystem;
namespace {

struct Claims {
  std::mutex mutex;
  std::map<FileUse, std::set<fs::path>> paths;
};

Claims& claims() {
  static auto& all = *new Claims;
  return all;
}

using Claim = std::pair<FileUse, fs::path>;

FileClash clash(const Claim& read, const Claim& written) {
  return FileClash{fmt::format("{} {} is the same file as {}, which is {}; it was left as it is. Name another file",
                               written.first == FileUse::Output ? "the output" : "the database",
                               written.second.string(), read.second.string(),
                               read.first == FileUse::Input ? "an input" : "a database")};
}

}  // namespace

void claim_file(const fs::path& path, FileUse use) {
  std::error_code ignored;
  // A terminal or a pipe may be both read and written.
  if (!fs::is_regular_file(path, ignored)) return;
  const std::scoped_lock lock(claims().mutex);
  for (const auto& [other_use, others] : claims().paths) {
    if (other_use == use) continue;
    const auto same = std::ranges::find_if(others, [&](auto& other) { return fs::equivalent(path, other, ignored); });
    if (same == others.end()) continue;
    throw use < other_use ? clash({use, path}, {other_use, *same}) : clash({other_use, *same}, {use, path});
  }
  claims().paths[use].insert(path);
}

}  // namespace vkb
