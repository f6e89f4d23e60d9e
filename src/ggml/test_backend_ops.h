#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The output of ggml's test-backend-ops, as it was printed: no op of vkbench has looked at it.
namespace vkb {

// A text is empty where the output does not give it.
struct BackendOpsRecord {
  size_t line = 0;
  std::string op;      // In capitals.
  std::string params;  // What stands between the parentheses.
  std::string mode;    // "test", "perf", "support" or "grad".
  bool supported = true;
  // Only where the result was checked, which perf and support never do.
  std::optional<bool> passed;
  // A mean by the host's clock. Always positive.
  std::optional<double> time_us;
  std::string backend;  // "Vulkan0"
  std::string device;   // "NVIDIA H200"
  std::string build_commit;
  std::string test_time;  // "2026-01-02T03:04:05Z"

  std::string case_text() const { return op + "(" + params + ")"; }
};

struct BackendOpsOutput {
  std::string form;  // "console", "csv" or "sql".
  std::vector<BackendOpsRecord> records;
};

// Nothing if the text, from decode_saved_text(), is none of the three forms. A damaged record is an input error that
// starts with "NAME:LINE: ".
std::optional<BackendOpsOutput> read_test_backend_ops(std::string_view text, std::string_view name);

}  // namespace vkb
