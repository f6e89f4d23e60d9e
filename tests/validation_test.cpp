#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class ValidationLayer : public Sandbox {
 protected:
  ValidationLayer() {
    set_variable("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    // The layer keeps a cache of its own.
    set_variable("XDG_CACHE_HOME", path(""));
    // Older layers know only `enables`; the filter drops the remark of newer ones that it is deprecated.
    set_variable("VK_LAYER_SETTINGS_PATH", write("vk_layer_settings.txt", R"(
khronos_validation.report_flags = error,warn,info
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
khronos_validation.syncval_shader_accesses_heuristic = true
khronos_validation.message_id_filter = VALIDATION-SETTINGS
)"));
  }

  static void expect_clean(const Arguments& command) {
    const Finished finished = vkbench(command);
    EXPECT_EQ(finished.exit_code, 0) << finished;
    // The layer's greeting lists what it checks.
    EXPECT_THAT(finished.err, HasSubstr("Current Enables: VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION"));
    EXPECT_THAT(finished.err, AllOf(Not(HasSubstr("Validation Error")), Not(HasSubstr("Validation Warning"))));
  }
};

TEST_F(ValidationLayer, FindsNothingInARun) {
  expect_clean({"run", "--case", "GATED_LINEAR_ATTN(head_count=1,head_size=32,n_seq_tokens=130)", "--budget", "4"});
}

TEST_F(ValidationLayer, FindsNothingInAColdRunInPlace) {
  expect_clean({"run", "--case", "SOFT_MAX(ne=[8192,8,1,1],inplace=1)", "--budget", "3", "--cache", "cold"});
}

}  // namespace
}  // namespace vkb::test
