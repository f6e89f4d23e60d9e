#include "jobs/tables/open_tables.h"

#include "base/os.h"

namespace vkb {

std::vector<std::string> shipped_tables(CacheMode cache) {
  const char* name = cache == CacheMode::Warm ? "tuning.table" : "engine.table";
  const auto path = (executable_path().parent_path() / VKBENCH_BIN_TO_DATA / name).lexically_normal();
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return {};
  return {path.string()};
}

}  // namespace vkb
