#pragma once

#include <limits>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "base/files.h"

// A user's program, run under the layer.
namespace vkb {

using Environment = std::map<std::string, std::string>;

// What switches the layer on. Throws if it is not installed.
Environment layer_environment();
// For a variable of the layer or the loader. Throws if a path cannot stand in one.
std::string path_list(const std::vector<std::string>& paths);
// As a POSIX shell would take it, and PowerShell unless a word has an apostrophe.
std::string shell_text(const std::vector<std::string>& words);
// Throws if the JSON that `flag` asks for would replace a file of the command's, or any but JSON, such as a model.
void require_replaceable(const std::string& flag, const std::string& path, const std::vector<std::string>& command);

// One run, with the reports that the layer left. Ctrl-C ends the program, and not this process.
class Visit {
 public:
  struct Request {
    std::vector<std::string> command;
    Environment environment = {};
    // It is interrupted once it has worked for so long, or has paused for that and for a minute.
    double patience_seconds = std::numeric_limits<double>::infinity();
  };

  Visit(const Request& request, nlohmann::json job);

  // One for each device of each process. Its other files differ in their endings.
  std::vector<std::filesystem::path> reports() const;
  // "llama-bench ended with exit code 1"; empty if it succeeded or was interrupted.
  const std::string& failure() const { return failure_; }
  // Of another run, for which the driver has compiled all.
  double expected_seconds() const { return start_seconds_ + busy_seconds_; }

 private:
  TemporaryFolder folder_;
  std::string failure_;
  double start_seconds_ = 0;
  double busy_seconds_ = 0;
};

}  // namespace vkb
