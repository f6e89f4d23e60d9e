#pragma once

#include <memory>

#include "base/error.h"
#include "measure/worker.h"
#include "store/staleness.h"

// The options that several commands share.
namespace vkb {

// Where and how: --device, --db, --precision, --json, and for commands that run kernels, the worker's limits.
struct CommonOptions {
  std::optional<Precision> precision() const;
  Question question(const Case& shape) const;
  // 0 for the default.
  double timeout_seconds() const;
  std::unique_ptr<Worker> open_worker(bool timing) const;
  // Parses a case, whose op may be one that only the database knows.
  Case stored_case(const std::string& text) const;
  // Null if there is no such file: a command that only reads creates none.
  std::unique_ptr<Database> existing_database() const;

  std::string device;
  std::string database;
  std::string precision_name;
  std::string cache = "warm";
  std::string hidden;
  std::string timeout;
  std::optional<size_t> jobs;
  std::optional<size_t> seed;
  bool json = false;
};

// Its path, once it is known to be none of the command's inputs or outputs. `named` is the value of --db.
std::filesystem::path claim_database(const std::string& named);

// `named` is the value of --db. A path that was typed is bad input; without one, nothing is stored yet.
Error no_database(const std::string& named);

// None where there is no driver.
std::vector<DeviceInfo> local_devices();

}  // namespace vkb
