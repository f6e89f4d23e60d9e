#pragma once

#include <set>

#include "sandbox.h"

namespace vkb::test {

// A test whose programs can run under Khronos's validation layer, with its checks of synchronisation.
class Validated : public Sandbox {
 protected:
  void validate() {
    set_variable("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    // The layer keeps a cache of its own.
    set_variable("XDG_CACHE_HOME", path(""));
    // Older layers know only `enables`; the filter drops the remark of newer ones that it is deprecated.
    set_variable("VK_LAYER_SETTINGS_PATH", write("vk_layer_settings.txt", R"(
khronos_validation.report_flags = error,warn,info
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
khronos_validation.syncval_shader_accesses_heuristic = true
khronos_validation.duplicate_message_limit = 100000
khronos_validation.message_id_filter = VALIDATION-SETTINGS
)"));
  }

  // The kind and the Vulkan call of each error and warning, with the debug name of any pipeline that it is about.
  static std::set<std::string> objections(const Finished& finished) {
    const std::string said = finished.out + finished.err;
    // The layer's greeting lists what it checks.
    EXPECT_THAT(said, HasSubstr("Current Enables: VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION"));
    std::set<std::string> found;
    for (const char* start : {"Validation Error", "Validation Warning"}) {
      for (size_t at = said.find(start); at != std::string::npos; at = said.find(start, at + 1)) {
        const std::string message = said.substr(at, said.find("\n\n", at) - at);
        const size_t pipeline = message.rfind("VkPipeline 0x");
        const size_t name = pipeline == std::string::npos ? pipeline : message.find_first_of("[\n", pipeline);
        const bool is_named = name != std::string::npos && message[name] == '[';
        found.insert(message.substr(0, message.find('(')) +
                     (is_named ? message.substr(name, message.find(']', name) + 1 - name) : ""));
      }
    }
    return found;
  }
};

}  // namespace vkb::test
