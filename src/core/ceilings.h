#pragma once

namespace vkb {

// What plain kernels reach on a device. 0 stands for not measured.
struct Ceilings {
  double read_bytes_per_s = 0;
  double copy_bytes_per_s = 0;  // Read plus written.
  double fp32_flops = 0;
  double matrix_flops = 0;
};

}  // namespace vkb
