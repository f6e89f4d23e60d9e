#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ops/op.h"

namespace vkb {

// The ops of ggml 0.21, by number.
const std::vector<std::string>& usual_ggml_ops();

// Those, and the other names under which test-backend-ops prints a case.
const std::vector<std::string>& ggml_test_names();

// The ops of `enum ggml_op` in the text of a ggml.h, by number.
std::vector<std::string> read_ggml_ops(std::string_view header, std::string_view name);

// In lower case. Type IDs never shift; one that is newer than this table reads "type_57".
std::string ggml_type_name(int64_t id);
bool is_ggml_type(std::string_view name);

// In ggml 0.21, where the search for a binary's own number starts. Nothing where ggml has no such op.
std::optional<int> usual_ggml_number(const Op& op);

}  // namespace vkb
