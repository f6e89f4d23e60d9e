#pragma once

// What the commands and the layer agree on. docs/engines.md describes the variables that users may set.
namespace vkb::layer {

inline constexpr const char* kName = "VK_LAYER_VKBENCH_engine";

// Between the items of a variable, ours and the loader's.
#ifdef _WIN32
inline constexpr char kPathSeparator = ';';
#else
inline constexpr char kPathSeparator = ':';
#endif

inline constexpr const char* kTablesVariable = "VKBENCH_TABLE";
inline constexpr const char* kPrecisionVariable = "VKBENCH_PRECISION";
inline constexpr const char* kSummaryVariable = "VKBENCH_SUMMARY";
inline constexpr const char* kForceVariable = "VKBENCH_FORCE";
inline constexpr const char* kFusionVariable = "VKBENCH_FUSION";
inline constexpr const char* kReplicasVariable = "VKBENCH_REPLICAS";
inline constexpr const char* kRulesVariable = "VKBENCH_ENGINE_RULES";
// JSON from `profile`, `tune` or `capture`: "job", the "folder" for reports, and that job's options.
inline constexpr const char* kJobVariable = "VKBENCH_LAYER_JOB";

}  // namespace vkb::layer
