#pragma once

#include <memory>

#include "cli/command.h"
#include "store/database.h"
#include "worker/worker.h"

// The options that several commands share.
namespace vkb {

// Where and how: --device, --db, --precision, --json, and for commands that run kernels, the worker's limits.
struct CommonOptions {
  void declare(Flags& flags, const std::string& precision_default);
  void declare_worker(Flags& flags);
  void declare_timeout(Flags& flags, const std::string& help);
  void declare_seed(Flags& flags);
  void declare_cache(Flags& flags);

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
  std::string timeout;
  std::optional<size_t> jobs;
  std::optional<size_t> seed;
  bool json = false;
};

void declare_database(Flags& flags, std::string& path);
// Its path, once it is known to be none of the command's inputs or outputs. `named` is the value of --db.
std::filesystem::path claim_database(const std::string& named);

// An option that names a file to replace. It may be no input of the command, and no database.
struct OutputOption {
  std::string hint;
  std::string help;
  bool required = true;
  bool may_be_table = false;
};
void declare_output(Flags& flags, const OutputOption& option, std::string& path, const std::string& database);

// `named` is the value of --db. A path that was typed is bad input; without one, nothing is stored yet.
Error no_database(const std::string& named);

// None where there is no driver.
std::vector<DeviceInfo> local_devices();

// A short number is an index, and "200" a part of a name.
bool is_device_index(const std::string& wish);

// The one of these whose key, which ends in its name, holds `wish`. Several are an input error.
std::optional<DeviceInfo> recorded_device(const std::vector<DeviceInfo>& devices, const std::string& wish);

}  // namespace vkb
