#pragma once

#include <string_view>

#include "ggml/gguf.h"
#include "ggml/workload.h"

// The readers of the text formats. Each adds its source and all that it holds to the workload, or returns false,
// having added nothing, if the text is of another format. `name` is the file's, for messages.
namespace vkb {

bool add_backend_ops_output(std::string_view text, const std::string& name, Workload& workload);
bool add_perf_log(std::string_view text, const std::string& name, Workload& workload);
// `header_ops` are those of the user's ggml.h, or none.
bool add_test_file(std::string_view text, const std::string& name, const std::vector<std::string>& header_ops,
                   Workload& workload);
bool add_case_list(std::string_view text, const std::string& name, Workload& workload);

struct LoggedTime {
  std::string case_text;  // Where the log gives no case that vkbench has, the op with the logged name in brackets.
  double call_us = 0;
};
struct LoggedTimes {
  std::string device;
  std::vector<LoggedTime> times;  // None if the text is no such log.
};
LoggedTimes read_perf_log(std::string_view text, const std::string& name);

// The lines of a log that are cases and nothing else: people add those whose shapes the log lacks.
void add_stray_cases(std::string_view log, const std::string& name, Workload& workload);

// The ops that read a model's weights, in one pass for each count of tokens.
void add_model(const GgufHeader& model, const std::string& name, const std::vector<int64_t>& token_counts,
               Workload& workload);

}  // namespace vkb
