#include "jobs/options.h"

#include "base/file_claims.h"
#include "base/text.h"
#include "ops/registry.h"
#include "plan/compiler.h"
#include "store/schema.h"

namespace vkb {

std::filesystem::path claim_database(const std::string& named) {
  std::filesystem::path path = database_path(named);
  claim_file(path, FileUse::Database);
  return path;
}

std::optional<Precision> CommonOptions::precision() const {
  return precision_name.empty() ? std::nullopt : std::optional(parse_precision(precision_name));
}

Question CommonOptions::question(const Case& shape) const { return {shape, parse_cache_mode(cache), seed.value_or(1)}; }

double CommonOptions::timeout_seconds() const { return timeout.empty() ? 0 : parse_seconds(timeout); }

std::unique_ptr<Worker> CommonOptions::open_worker(bool timing) const {
  auto worker = std::make_unique<Worker>(
      WorkerOptions{.jobs = jobs.value_or(0), .timeout_seconds = timeout_seconds(), .timing = timing});
  worker->open(device_to_measure(worker->list_devices(), device));
  return worker;
}

std::unique_ptr<Database> CommonOptions::existing_database() const {
  std::error_code ignored;
  const std::filesystem::path path = claim_database(database);
  return std::filesystem::exists(path, ignored) ? std::make_unique<Database>(path) : nullptr;
}

Case CommonOptions::stored_case(const std::string& text) const {
  // First, since a user's op comes before a built-in one of its name.
  existing_database();
  return parse_case(text);
}

Error no_database(const std::string& named) {
  return {named.empty() ? ExitCode::CheckFailed : ExitCode::BadInput,
          fmt::format("there is no database at {}; `vkbench run` makes one", database_path(named).string())};
}

std::vector<DeviceInfo> local_devices() {
  try {
    return Worker().list_devices();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace vkb
