#include "plan/shader_uses.h"

#include "plan/spirv_accesses.h"

namespace vkb {

std::map<uint32_t, ResourceUse> resource_uses(const Program& program) {
  using spirv::Use;
  const spirv::Module module(program);
  const spirv::Flow flow(module);
  const std::vector<spirv::Access> accesses = find_accesses(module, flow);
  // A pointer that is passed on, or an image that is loaded, stands for its variable.
  std::multimap<uint32_t, uint32_t> origins;
  for (const spirv::Access& access : accesses) {
    if (access.use == Use::Pass) origins.emplace(access.parameter, access.pointer.root);
  }
  std::vector<std::pair<uint32_t, Use>> touched;
  for (const spirv::Access& access : accesses) {
    if (access.pointer.space == spirv::Pointer::Space::Buffer) touched.emplace_back(access.pointer.root, access.use);
  }
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spirv::OpLoad) origins.emplace(instruction.word(1), instruction.word(2));
    if (instruction.opcode == spirv::OpImageRead) touched.emplace_back(instruction.word(2), Use::Read);
    if (instruction.opcode == spirv::OpImageWrite) touched.emplace_back(instruction.word(0), Use::Write);
    if (instruction.opcode == spirv::OpImageTexelPointer) touched.emplace_back(instruction.word(2), Use::AtomicWrite);
  }

  std::map<uint32_t, ResourceUse> uses;
  std::set<std::pair<uint32_t, Use>> seen;
  while (!touched.empty()) {
    const auto [id, use] = touched.back();
    touched.pop_back();
    if (!seen.emplace(id, use).second) continue;
    uses[id].reads |= use == Use::Read || use == Use::AtomicRead;
    uses[id].writes |= use == Use::Write;
    uses[id].adds |= use == Use::AtomicWrite;
    for (auto [origin, end] = origins.equal_range(id); origin != end; ++origin)
      touched.emplace_back(origin->second, use);
  }
  return uses;
}

}  // namespace vkb
