#pragma once

namespace vkb {

// The argument that makes the vkbench executable a worker.
inline constexpr const char* kWorkerArgument = "--internal-worker";

// Answers the parent's requests until the parent goes away.
[[noreturn]] void serve_as_worker();

}  // namespace vkb
