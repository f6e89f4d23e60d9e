#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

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

  // Of a device on this machine, and never stored.
  struct Presence {
    std::string uuid;                         // In hexadecimal.
    int64_t pci_address = 0;                  // 0 where it is not known.
    std::vector<std::string> keys_here = {};  // Of all devices.
    bool is_left_out = false;                 // It is used only if it is named.
  };
  std::optional<Presence> presence = {};

  int64_t property(const std::string& key) const;
  bool is_cpu() const { return type == "cpu"; }

  // Tells one GPU under one driver from others, and survives driver updates, which deviceUUID does not.
  std::string key() const;
  // Whether it is the same kind of GPU under the same driver, though a driver's update renamed it. A name with no
  // model in it is the same as any, so this is not transitive.
  bool is_same_as(const DeviceInfo& other) const;
  // Takes away these features, and with "vendor_kernels" the kernels that only one vendor can run. It then counts as
  // another device.
  void hide(const std::vector<std::string>& features);
  // As the driver gives it, whatever is hidden.
  std::string real_name() const;
  bool hides_features() const { return real_name() != name; }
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
