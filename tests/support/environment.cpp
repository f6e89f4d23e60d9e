#include "environment.h"

#include <gmock/gmock.h>
#include <sys/prctl.h>

#include <cstdlib>

#include "base/os.h"
#include "plan/compiler.h"

namespace vkb::test {

std::filesystem::path vkbench_executable() { return VKBENCH_EXECUTABLE; }
std::filesystem::path compiler_program() { return VKBENCH_COMPILER; }
std::filesystem::path cmake_program() { return VKBENCH_CMAKE; }
std::filesystem::path build_folder() { return VKBENCH_BUILD_FOLDER; }
std::string dependency_prefix() { return VKBENCH_DEPENDENCIES; }
std::filesystem::path test_file(std::string_view relative) {
  return std::filesystem::path(VKBENCH_TEST_SOURCES) / relative;
}
std::filesystem::path shared_caches() { return VKBENCH_TEST_CACHES; }

}  // namespace vkb::test

int main(int argc, char** argv) {
  const std::filesystem::path caches = vkb::test::shared_caches();
  std::filesystem::create_directories(caches);
  setenv("VKBENCH_CACHE", (caches / "vkbench").c_str(), 1);
  setenv("MESA_SHADER_CACHE_DIR", (caches / "mesa").c_str(), 1);
  // The tests' shaders run for far less time than lavapipe would take to optimise them.
  setenv("GALLIVM_PERF", "nopt", 0);
  setenv("VK_DRIVER_FILES", VKBENCH_LAVAPIPE, 1);
  setenv("VK_LAYER_PATH", VKBENCH_LAYERS, 1);
  setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 1);
  setenv("RC_PARAMS", "seed=1 max_success=1000", 0);
  for (const char* name : {"VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_LAYER_PATH", "LP_NATIVE_VECTOR_WIDTH"}) {
    unsetenv(name);
  }
  // A worker that outlives its parent becomes this process's child, where a test can see it.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  vkb::compiler_settings().program = vkb::test::vkbench_executable();
  vkb::survive_failed_writes();
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
