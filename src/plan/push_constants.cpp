#include "plan/pruning.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

// A list has to suit the longest form of such a block.
bool has_conditional_block(const Kernel& kernel, const PassRecipe& pass) {
  return std::ranges::any_of(kernel.sources.closure(pass.shader), [&](const std::string& path) {
    const std::string& text = kernel.sources.files.at(path);
    const size_t start = text.find("push_constant");
    return start != std::string::npos && text.find('#', start) < text.find('}', start);
  });
}

}  // namespace

std::vector<PushValue> push_constants(const Kernel& kernel, const PassRecipe& pass, const Reflection& shader) {
  // What a database holds cannot be corrected. The optimiser drops a block that is not read.
  if (kernel.sources.on_disk && !pass.optimize && pass.push.size() * sizeof(uint32_t) > shader.push_bytes &&
      !has_conditional_block(kernel, pass)) {
    throw input_error("it has {} bytes of push constants, and 'push' gives {}; remove the surplus", shader.push_bytes,
                      pass.push.size() * sizeof(uint32_t));
  }
  if (!pass.push.empty() || (pass.named_push.empty() && kernel.push.empty())) return pass.push;
  std::vector<std::string> names;
  for (const Reflection::PushMember& member : shader.push_members) names.push_back(member.name);
  if (std::ranges::count(names, "") > 0)
    throw input_error("its push constants have no names, as after 'optimize'; give 'push' as a list");
  for (const auto& [name, values] : pass.named_push) {
    if (std::ranges::count(names, name) == 0)
      throw input_error("{}: {}", pass.origin, unknown_name("push constant", name, names));
  }

  std::vector<PushValue> words(shader.push_bytes / sizeof(uint32_t), {PushValue::Kind::U32, Expression("0")});
  for (const Reflection::PushMember& member : shader.push_members) {
    const NamedPush& given = pass.named_push.contains(member.name) ? pass.named_push : kernel.push;
    const auto found = given.find(member.name);
    if (found == given.end()) throw input_error("{} gives the push constant {} no value", pass.origin, member.name);
    if (member.words.empty())
      throw input_error("the push constant {} is not made of 32-bit numbers; give 'push' as a list", member.name);
    if (found->second.size() != member.words.size()) {
      throw input_error("the push constant {} has {}, and {} gives it {}", member.name,
                        counted(member.words.size(), "value"), pass.origin, found->second.size());
    }
    const auto kind = member.is_float    ? PushValue::Kind::F32
                      : member.is_signed ? PushValue::Kind::I32
                                         : PushValue::Kind::U32;
    for (size_t i = 0; i < member.words.size(); ++i) words.at(member.words[i]) = {kind, found->second[i]};
  }
  return words;
}

}  // namespace vkb
