#include "plan/shared_touches.h"

#include <algorithm>

namespace vkb::spirv {
namespace {

using Users = std::map<Id, std::vector<size_t>>;

// A literal that looks like a loaded value counts as a use, so this errs towards the whole value.
Users users_of_shared_loads(const Module& module, const Flow& flow, const std::vector<Access>& accesses) {
  Users users;
  for (const Access& access : accesses) {
    const Instruction& instruction = module.instructions()[access.position];
    if (access.pointer.space == Pointer::Space::Shared && instruction.opcode == OpLoad) users[instruction.word(1)] = {};
  }
  for (const auto& [id, function] : flow.functions()) {
    for (size_t at = function.begin; at < function.end; ++at) {
      const Instruction& instruction = module.instructions()[at];
      if (instruction.opcode == OpLoad) continue;
      for (const uint32_t word : instruction.operands) {
        if (const auto found = users.find(word); found != users.end()) found->second.push_back(at);
      }
    }
  }
  return users;
}

// Nothing if the vector is also used as a whole.
std::optional<std::set<uint32_t>> used_components(const Module& module, Id vector, const std::vector<size_t>& users) {
  const uint32_t length = module.type(module.type_of(vector)).length;
  std::set<uint32_t> used;
  for (const size_t at : users) {
    const Instruction& user = module.instructions()[at];
    if (user.opcode == OpCompositeExtract) {
      if (user.word(2) == vector) used.insert(user.word(3));
    } else if (user.opcode == OpVectorShuffle) {
      const uint32_t first_length = module.type(module.type_of(user.word(2))).length;
      const Id second = user.word(3);
      for (const uint32_t pick : user.operands.subspan(4)) {
        const bool from_first = pick < first_length;
        if ((from_first ? user.word(2) : second) == vector) used.insert(from_first ? pick : pick - first_length);
      }
    } else {
      return std::nullopt;
    }
  }
  std::erase_if(used, [&](uint32_t component) { return component >= length; });
  return used;
}

std::optional<Touch> selected_touch(const Module& module, const Access& load, const std::vector<size_t>& users) {
  // Only the other side's load may stand between the two, and so no barrier.
  if (users.size() != 1 || users.front() < load.position || users.front() > load.position + 2) return std::nullopt;
  const auto& instructions = module.instructions();
  const Instruction& user = instructions[users.front()];
  const Id loaded = instructions[load.position].word(1);
  const Opcode next = instructions[load.position + 1].opcode;
  if (user.opcode != OpSelect || (next != OpSelect && next != OpLoad) || user.word(2) == loaded) return std::nullopt;
  if (module.type(module.type_of(user.word(2))).opcode != OpTypeBool) return std::nullopt;
  return Touch{0, load.bytes, users.front(), user.word(3) == loaded};
}

std::vector<Touch> touches_of_load(const Module& module, const Access& load, const Users& all_users) {
  const Id loaded = module.instructions()[load.position].word(1);
  const std::vector<size_t>& users = all_users.at(loaded);
  if (const auto touch = selected_touch(module, load, users)) return {*touch};
  const DataType& type = module.type(load.pointer.pointee);
  const auto used = type.opcode == OpTypeVector ? used_components(module, loaded, users) : std::nullopt;
  if (!used) return {{0, load.bytes}};
  std::vector<Touch> runs;
  for (const uint32_t component : *used) {
    if (!used->contains(component - 1)) runs.push_back({component * type.stride, 0});
    runs.back().bytes += type.stride;
  }
  return runs;
}

bool orders_shared_memory(const Module& module, Id semantics) {
  return (module.value(semantics).value_or(word_of(spv::MemorySemanticsMask::WorkgroupMemory)) &
          word_of(spv::MemorySemanticsMask::WorkgroupMemory)) != 0;
}

// A fence beside a barrier is a habit, and orders nothing more.
bool has_lone_fence(const Module& module) {
  const auto& instructions = module.instructions();
  for (size_t at = 0; at < instructions.size(); ++at) {
    bool fence = false;
    bool barrier = false;
    for (; at < instructions.size(); ++at) {
      const Instruction& instruction = instructions[at];
      if (instruction.opcode != OpMemoryBarrier && instruction.opcode != OpControlBarrier) break;
      barrier = barrier || instruction.opcode == OpControlBarrier;
      fence = fence || (instruction.opcode == OpMemoryBarrier && orders_shared_memory(module, instruction.word(1)));
    }
    if (fence && !barrier) return true;
  }
  return false;
}

}  // namespace

std::vector<std::vector<Touch>> shared_touches(const Module& module, const Flow& flow, const SharedLayout& shared,
                                               const std::vector<Access>& accesses) {
  const Users users = users_of_shared_loads(module, flow, accesses);
  std::vector<std::vector<Touch>> touches(accesses.size());
  for (size_t i = 0; i < accesses.size(); ++i) {
    const Access& access = accesses[i];
    const Pointer& pointer = access.pointer;
    if (pointer.space != Pointer::Space::Shared || access.use == Use::Pass || pointer.is_vague) continue;
    // Another block may keep its values in the gaps.
    if (shared.overlaps && module.type(pointer.pointee).has_gaps) continue;
    if (access.matrix) {
      if (access.matrix->of_subgroup) touches[i] = {{0, access.matrix->line_bytes}};
    } else if (module.instructions()[access.position].opcode == OpLoad) {
      touches[i] = touches_of_load(module, access, users);
    } else {
      touches[i] = {{0, access.bytes}};
    }
  }
  return touches;
}

bool synchronises_by_hand(const Module& module, const std::vector<Access>& accesses) {
  if (std::ranges::count(module.instructions(), OpControlBarrierWaitINTEL, &Instruction::opcode) > 0) return true;
  bool has_atomics = false;
  for (const Access& access : accesses) {
    if (access.pointer.space != Pointer::Space::Shared) continue;
    if (access.use != Use::AtomicRead && access.use != Use::AtomicWrite) continue;
    has_atomics = true;
    const Id semantics = module.instructions()[access.position].word(access.operand + 2);
    const bool is_relaxed = (module.value(semantics).value_or(kOrdering) & kOrdering) == 0;
    if (!is_relaxed && orders_shared_memory(module, semantics)) return true;
  }
  return has_atomics && has_lone_fence(module);
}

}  // namespace vkb::spirv
