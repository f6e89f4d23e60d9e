
#include "base/error.h"
#include "base/os.h"
#include "base/text.h"
#include "ops/registry.h"

namespace vkb {

int64_t tensor_bytes(const Case& shape) {
  int64_t bytes = 0;
  for (const auto& [name, layout] : named_layouts(find_op(shape.op()).signature(shape)))
    bytes += std::max(layout.buffer_bytes(), layout.nb[3] * layout.ne[3]);
  return bytes;
}

void require_fit(const Case& shape, const DeviceInfo& device, std::optional<uint64_t> free_host_bytes) {
  const Signature signature = find_op(shape.op()).signature(shape);
  const auto require = [&](const std::string& what, int64_t bytes, const std::string& holder, int64_t limit) {
    if (bytes <= limit) return;
    throw input_error("{} is too large: {} needs {}, and {} is {}", shape.text(), what,
                      format_bytes(static_cast<double>(bytes)), holder, format_bytes(static_cast<double>(limit)));
  };
  int64_t total = 0;
  for (size_t i = 0; i < signature.result_count(); ++i)
    total += signature.result(i).elements() * (signature.result(i).type->is_precise() ? 16 : 8);  // For the reference.
  for (const auto& [name, layout] : named_layouts(signature)) {
    require(name, layout.buffer_bytes(), "the largest buffer of " + device.name, device.property("max_buffer_bytes"));
    total += layout.buffer_bytes();
  }
  require("checking it", total, "the memory of " + device.name, device.property("memory_bytes"));
  require("checking it", total * (device.type == "discrete" ? 1 : 2), "this machine's memory",
          static_cast<int64_t>(host_memory_bytes()));
  if (!free_host_bytes) return;
  // Beside a third copy of the tensors: the flush of the caches, the copies that keep a run cold, and the compilers.
  constexpr int64_t fixed_bytes = int64_t{1} << 30;
  require("tuning it", fixed_bytes + total * (device.type == "discrete" ? 1 : 3), "this machine's free memory",
          static_cast<int64_t>(*free_host_bytes));
}

}  // namespace vkb
