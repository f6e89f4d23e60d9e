#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/value.h"

namespace vkb {

// What planning and the database need to know of a device, with no Vulkan in it.
struct DeviceInfo {
  int index = 0;  // In the loader's order.
  std::string name;
  std::string type;  // discrete, integrated, virtual, other or cpu.
  std::string driver_name;
  std::string driver_version;
  std::string unusable;  // Why vkbench cannot run on it; empty when it can.

  // Limits, IDs and features (as 0 or 1). Expressions see each as device.NAME.
  std::map<std::string, int64_t> properties;
  // Subgroup-scope cooperative matrices with fp16 operands, as M, N, K triples, by accumulator.
  IntList coopmat_f16;
  IntList coopmat_f32;

  int64_t property(const std::string& key) const;
  bool is_cpu() const { return type == "cpu"; }

  // Tells one GPU under one driver from others, and survives driver updates, which deviceUUID does not.
  std::string key() const;
  void add_to(Scope& scope) const;
};

// What plain kernels reach on a device. 0 stands for not measured.
struct Ceilings {
  double read_bytes_per_s = 0;
  double copy_bytes_per_s = 0;  // Read plus written.
  double fp32_flops = 0;
  double matrix_flops = 0;
};

}  // namespace vkb
