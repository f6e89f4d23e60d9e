#include "plan/spirv_flow.h"

#include <algorithm>

#include "base/error.h"

namespace vkb::spirv {
namespace {

std::map<Id, Flow::Function> all_functions(const Module& module) {
  std::map<Id, Flow::Function> functions;
  Flow::Function open;
  for (size_t at = 0; at < module.instructions().size(); ++at) {
    const Instruction& instruction = module.instructions()[at];
    if (instruction.opcode == OpFunction) open = {instruction.word(1), at};
    if (instruction.opcode == OpFunctionParameter) open.parameters.push_back(instruction.word(1));
    if (instruction.opcode == OpLabel && open.first_label == 0) open.first_label = at;
    if (instruction.opcode == OpFunctionEnd) {
      open.end = at;
      functions[open.id] = open;
    }
  }
  return functions;
}

}  // namespace

Flow::Flow(const Module& module) {
  std::map<Id, Function> unreached = all_functions(module);
  for (std::vector<Id> pending{module.entry()}; !pending.empty();) {
    const Id id = pending.back();
    pending.pop_back();
    if (!unreached.contains(id)) continue;
    const Function& reached = functions_.insert(unreached.extract(id)).position->second;
    std::map<Id, size_t> open_loops;
    for (size_t at = reached.begin; at < reached.end; ++at) {
      const Instruction& instruction = module.instructions()[at];
      if (instruction.opcode == OpFunctionCall) {
        calls_.push_back({at, instruction.word(2)});
        pending.push_back(instruction.word(2));
      }
      if (instruction.opcode == OpLoopMerge) open_loops[instruction.word(0)] = at;
      if (instruction.opcode == OpLabel && open_loops.contains(instruction.word(0)))
        loops_.push_back({open_loops.at(instruction.word(0)), at});
    }
  }
}

const Flow::Function& Flow::function(Id id) const {
  const auto found = functions_.find(id);
  if (found == functions_.end()) throw input_error("the SPIR-V lacks a function that it names");
  return found->second;
}

std::vector<Flow::Loop> Flow::outermost_loops() const {
  std::set<std::pair<size_t, size_t>> repeated;
  for (const Loop& loop : loops_) repeated.emplace(loop.merge_instruction, loop.merge_label);
  const auto repeats = [&](size_t position) {
    return std::ranges::any_of(repeated, [&](auto range) { return range.first < position && position < range.second; });
  };
  for (size_t known = 0; known != repeated.size();) {
    known = repeated.size();
    for (const Call& call : calls_) {
      if (repeats(call.position)) repeated.emplace(function(call.callee).begin, function(call.callee).end);
    }
  }
  std::vector<Loop> found = loops_;
  std::erase_if(found, [&](const Loop& loop) { return repeats(loop.merge_instruction); });
  return found;
}

std::vector<Flow::Loop> Flow::loops_around(std::set<size_t> positions) const {
  const auto any_within = [&](size_t begin, size_t end) {
    const auto next = positions.lower_bound(begin);
    return next != positions.end() && *next < end;
  };
  for (size_t known = 0; known != positions.size();) {
    known = positions.size();
    for (const Call& call : calls_) {
      if (any_within(function(call.callee).begin, function(call.callee).end)) positions.insert(call.position);
    }
  }
  std::vector<Loop> found = loops_;
  std::erase_if(found, [&](const Loop& loop) { return !any_within(loop.merge_instruction, loop.merge_label); });
  return found;
}

}  // namespace vkb::spirv
