#pragma once

#include <filesystem>
#include <optional>

#include "base/device_info.h"
#include "base/files.h"
#include "base/outcome.h"
#include "ops/case.h"

namespace vkb {

// A case as a line of test-backend-ops's --test-file. Nothing where ggml has no such op.
std::optional<std::string> ggml_test_line(const Case& shape, Precision precision, int op_number,
                                          const std::string& name);

// A user's test-backend-ops binary, held to one device.
class GgmlPeer {
 public:
  // `path` is the binary, or a build folder that holds it.
  GgmlPeer(const std::filesystem::path& path, DeviceInfo device);

  // The op's place in this binary's `enum ggml_op`, which shifts between versions. Nothing if it lacks the op.
  std::optional<int> op_number(const Case& shape);

  // Microseconds per run; nothing if ggml lacks the op or does not support the case on this device.
  std::optional<double> time_us(const Case& shape, Precision precision);

 private:
  struct Output {
    std::string text;
    std::string failure;  // Empty if it ended well.
  };
  Output run(std::vector<std::string> arguments, const std::string& test_file, bool on_device) const;
  void require_same_device(const std::string& output) const;

  std::filesystem::path binary_;
  DeviceInfo device_;
  TemporaryFolder folder_;
  std::string listed_ops_;
  std::map<std::string, std::optional<int>> numbers_;
};

}  // namespace vkb
