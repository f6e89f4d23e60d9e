#include "jobs/engine/served_tables.h"

#include "base/disk_cache.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "jobs/tables/assembly.h"
#include "jobs/tuning/console.h"
#include "output/table_formats.h"

namespace vkb {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(const fs::path& path) {
  return fmt::format("{} {}", fs::file_size(path), fs::last_write_time(path).time_since_epoch().count());
}

}  // namespace

std::vector<std::string> served_tables(const fs::path& database) {
  const std::string name = Hasher().add(fs::canonical(database).string()).hex();
  const fs::path folder = fs::absolute(user_cache_folder() / "engine");
  // The stamp, and then the tables' paths.
  const DiskCache lists(folder);
  const std::string stamp = stamp_of(database) + " " + stamp_of(executable_path());
  std::vector<std::string> lines = split_lines(lists.get(name).value_or(""));
  const auto exists = [](const std::string& path) { return fs::exists(path); };
  if (lines.empty() || lines.front() != stamp || !std::all_of(lines.begin() + 1, lines.end(), exists)) {
    print_status("Making tables of the winners");
    lines = {stamp};
    Database stored(database);
    for (const CacheMode cache : {CacheMode::Cold, CacheMode::Warm}) {
      const lookup::Contents contents = assemble_table(stored, TableRequest{cache});
      if (std::ranges::all_of(contents.sections, [](const lookup::Section& section) {
            return section.families.empty() && section.constants.empty();
          }))
        continue;
      std::error_code error;
      fs::create_directories(folder, error);
      if (error)
        throw environment_error(
            "cannot make {} for the tables of `exec`: {}; set VKBENCH_CACHE to a folder that you can write",
            folder.string(), error.message());
      write_file(lines.emplace_back((folder / fmt::format("{}-{}.table", name, name_of(cache))).string()),
                 table_export(contents));
    }
    lists.put(name, join(lines, "\n"));
    print_status("");
  }
  return {lines.begin() + 1, lines.end()};
}

}  // namespace vkb
