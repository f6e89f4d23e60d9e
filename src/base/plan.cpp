#include "base/plan.h"

#include <fmt/format.h>

#include "base/hash.h"

namespace vkb {

std::string Program::key() const {
  std::string settings = fmt::format("{} {} {} {} {}", entry, subgroup_size, binding_count, push_bytes, robust);
  for (const auto& [id, bits] : constants) settings += fmt::format(" {}={}", id, bits);
  for (const vkbench_form& form : forms) settings += fmt::format(" {}:{}:{}", form.descriptor, form.filter, form.edge);
  return Hasher().add({reinterpret_cast<const char*>(spirv.data()), spirv.size() * 4}).add(settings).hex();
}

}  // namespace vkb
