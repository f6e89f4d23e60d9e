#include "devices.h"

#include <shaderc/shaderc.hpp>

#include "environment.h"

namespace vkb::test {

std::unique_ptr<Worker> open_lavapipe() {
  auto worker = std::make_unique<Worker>(WorkerOptions{.executable = vkbench_executable()});
  worker->open(choose_device(worker->list_devices(), "llvmpipe"));
  return worker;
}

bool compiles(const std::string& declarations) {
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
  const std::string text = "#version 450\n" + declarations + "void main() {}";
  return shaderc::Compiler().CompileGlslToSpv(text, shaderc_compute_shader, "probe.comp", options).GetNumErrors() == 0;
}

DeviceInfo minimal_gpu() {
  DeviceInfo device;
  device.name = "Minimal GPU";
  device.type = "discrete";
  device.driver_name = "minimal";
  device.driver_version = "1.0";
  device.properties = {{"vendor_id", 1},
                       {"device_id", 2},
                       {"driver_id", 3},
                       {"max_invocations", 128},
                       {"max_workgroup_x", 128},
                       {"max_workgroup_y", 128},
                       {"max_workgroup_z", 64},
                       {"max_groups_x", 65535},
                       {"max_groups_y", 65535},
                       {"max_groups_z", 65535},
                       {"max_shared_bytes", 16 << 10},
                       {"max_push_bytes", 128},
                       {"max_buffer_bytes", 128 << 20},
                       {"max_bindings", 4},
                       {"max_subgroups", 32},
                       {"subgroup_size_control", 0},
                       {"memory_bytes", 1 << 30}};
  return with_subgroups_of(32, device);
}

DeviceInfo with_subgroups_of(int64_t lanes, DeviceInfo device) {
  for (const char* name : {"subgroup_size", "min_subgroup_size", "max_subgroup_size"}) device.properties[name] = lanes;
  return device;
}

}  // namespace vkb::test
