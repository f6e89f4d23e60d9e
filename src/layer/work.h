#pragma once

#include <nlohmann/json_fwd.hpp>

#include "layer/site.h"

namespace vkb::layer {

// What the layer does with dispatches: one of profiling, capturing and substituting.
class Work {
 public:
  virtual ~Work() = default;

  // `engine` records the engine's own dispatch. Once this returns it has been called, or the dispatch was replaced or
  // held; after an exception, the caller sees to it.
  virtual void dispatch(Recording& recording, const std::shared_ptr<Site>& site,
                        const std::function<void()>& engine) = 0;
  // Before a command that may need the result of a held dispatch.
  virtual void settle(Recording& /*recording*/) {}
  virtual void after_recordings_ended() {}
  // Now and then, and last with `is_last`. It calls no Vulkan function.
  virtual void report(bool is_last) = 0;
};

// Replaces this process's report on a device, for the command that started the program.
void write_report(const std::string& path, const vkbench_device& device, nlohmann::json content);
// Without an ending; another for each call.
std::string new_report_path(const std::string& folder);

}  // namespace vkb::layer
