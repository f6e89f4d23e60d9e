#include "plan/pruning.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace vkb {
namespace {

// The device feature behind each SPIR-V capability that compute kernels use.
constexpr std::array kFeatureOfCapability = std::to_array<std::pair<uint32_t, const char*>>({
    {9, "float16"},
    {10, "float64"},
    {11, "int64"},
    {22, "int16"},
    {39, "int8"},
    {62, "subgroup_vote"},
    {63, "subgroup_arithmetic"},
    {64, "subgroup_ballot"},
    {65, "subgroup_shuffle"},
    {66, "subgroup_shuffle_relative"},
    {67, "subgroup_clustered"},
    {68, "subgroup_quad"},
    {4428, "explicit_shared_layout"},
    {4433, "storage_16bit"},
    {4448, "storage_8bit"},
    {5345, "memory_model"},
    {5347, "buffer_address"},
    {5439, "coopmat2"},
    {6019, "integer_dot"},
    {6022, "coopmat"},
    {6033, "atomic_float_add"},
});

std::optional<std::string> subgroup_problem(uint64_t size, const Reflection& shader, const DeviceInfo& device) {
  const auto least = static_cast<uint64_t>(device.property("min_subgroup_size"));
  const auto most = static_cast<uint64_t>(device.property("max_subgroup_size"));
  if (size < least || size > most || (size & (size - 1)) != 0) {
    return fmt::format("needs subgroups of {}; the device has {} to {}", size, least, most);
  }
  if (least != most && device.property("subgroup_size_control") == 0) return "needs device.subgroup_size_control";
  if (shader.workgroup[0] % size != 0) {
    return fmt::format("a workgroup {} wide is no whole number of subgroups of {}", shader.workgroup[0], size);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::pair<std::string, uint64_t>> device_demands(const Pass& pass, const Reflection& shader) {
  std::vector<std::pair<std::string, uint64_t>> demands;
  for (const auto& [capability, feature] : kFeatureOfCapability) {
    if (shader.capabilities.contains(capability)) demands.emplace_back(feature, 1);
  }
  if (std::ranges::count(pass.program.forms, VKBENCH_ADDRESS, &vkbench_form::words) > 0)
    demands.emplace_back("buffer_address", 1);
  constexpr uint32_t spirv_1_6 = 0x10600;
  constexpr uint64_t vulkan_1_3 = 1 << 22 | 3 << 12;
  const auto [width, height, depth] = shader.workgroup;
  const uint64_t subgroup = pass.program.subgroup_size;
  demands.insert(demands.end(), {
                                    {"api_version", pass.program.spirv[1] >= spirv_1_6 ? vulkan_1_3 : 0},
                                    {"max_invocations", width * height * depth},
                                    {"max_workgroup_x", width},
                                    {"max_workgroup_y", height},
                                    {"max_workgroup_z", depth},
                                    {"max_subgroups", subgroup != 0 ? width * height * depth / subgroup : 0},
                                    {"max_shared_bytes", shader.shared_bytes},
                                    {"max_push_bytes", pass.program.push_bytes},
                                    {"max_bindings", pass.bindings.size()},
                                    {"robust_buffers", pass.program.robust},
                                });
  std::erase_if(demands, [](const auto& demand) { return demand.second == 0; });
  return demands;
}

std::optional<std::string> exceeded_limit(const Pass& pass, const Reflection& shader, const DeviceInfo& device) {
  if (std::ranges::count(shader.workgroup, 0U) > 0) return "the workgroup is empty";
  if (const uint64_t subgroup = pass.program.subgroup_size; subgroup != 0) {
    if (auto problem = subgroup_problem(subgroup, shader, device)) return problem;
  }
  auto demands = device_demands(pass, shader);
  // Not among those, since engines that were built earlier do not describe it.
  if (constexpr uint32_t denorm_preserve = 4464; shader.capabilities.contains(denorm_preserve))
    demands.emplace_back("denorm_preserve_f16", 1);
  demands.insert(
      demands.end(),
      {{"max_groups_x", pass.groups[0]}, {"max_groups_y", pass.groups[1]}, {"max_groups_z", pass.groups[2]}});
  for (const auto& [property, demand] : demands) {
    if (demand <= static_cast<uint64_t>(device.property(property))) continue;
    if (property == "api_version") return "needs Vulkan 1.3";
    if (!property.starts_with("max_")) return "needs device." + property;
    return fmt::format("needs {} where device.{} is {}", demand, property, device.property(property));
  }
  return std::nullopt;
}

}  // namespace vkb
