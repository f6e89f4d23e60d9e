#include "plan/block_words.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

using ValueKind = PushValue::Kind;

PushValue zero_word() { return {ValueKind::U32, Expression("0")}; }

// A list has to suit the longest form of such a block.
bool has_conditional_block(const Kernel& kernel, const PassRecipe& pass) {
  return std::ranges::any_of(kernel.sources.closure(pass.shader), [&](const std::string& path) {
    const std::string& text = kernel.sources.files.at(path);
    const size_t start = text.find("push_constant");
    return start != std::string::npos && text.find('#', start) < text.find('}', start);
  });
}

std::vector<PushValue> listed_words(const std::vector<PushValue>& values) {
  std::vector<PushValue> words;
  for (const PushValue& value : values) {
    words.push_back(value);
    if (value.kind == ValueKind::Address) words.push_back(zero_word());
  }
  return words;
}

struct Block {
  std::string noun;  // For one member.
  std::string key;   // In the manifest.
  std::string origin;
  uint64_t bytes = 0;
  const std::vector<Reflection::Member>& members;
};

// A list's name, such as src0.ne, fills a vector.
std::vector<PushValue> spread(const std::vector<PushValue>& values, size_t count, const std::string& origin) {
  const Expression& first = values.front().value;
  if (values.size() > 1 || count == 1 || first.names().size() != 1 || *first.names().begin() != first.text())
    return values;
  std::vector<PushValue> elements;
  for (size_t i = 0; i < count; ++i)
    elements.push_back({ValueKind::Named, Expression(fmt::format("{}[{}]", first.text(), i), origin)});
  return elements;
}

// Recipes have no doubles, so one must be a plain number.
std::array<PushValue, 2> two_words(const Expression& value, const Reflection::Member& member, const Block& block) {
  if (member.number.is_float && !value.names().empty())
    throw input_error("{}: the {} {} is a double, and takes only a plain number", block.origin, block.noun,
                      member.name);
  const std::string whole =
      member.number.is_float ? std::to_string(std::bit_cast<int64_t>(value.real(Scope()))) : "(" + value.text() + ")";
  const std::string low = fmt::format("({} % 4294967296 + 4294967296) % 4294967296", whole);
  return {{{ValueKind::U32, Expression(low, block.origin)},
           {ValueKind::I32, Expression(fmt::format("({} - {}) / 4294967296", whole, low), block.origin)}}};
}

void place_member(const Block& block, const Reflection::Member& member, std::vector<PushValue> values,
                  std::vector<PushValue>& words) {
  if (!values.empty()) values = spread(values, member.words.size(), block.origin);
  const bool is_wide = member.number.bytes == sizeof(uint64_t);
  const bool gives_address = !values.empty() && values.front().kind == ValueKind::Address;
  if (member.is_pointer && !gives_address)
    throw input_error("the {} {} is a pointer; give it {{ address = \"src0\" }}, or the like", block.noun, member.name);
  if (gives_address && !is_wide) throw input_error("the {} {} has no room for an address", block.noun, member.name);
  if (member.words.empty())
    throw input_error("the {} {} is not made of 32- or 64-bit numbers; give '{}' as a list", block.noun, member.name,
                      block.key);
  if (values.size() != member.words.size()) {
    throw input_error("the {} {} has {}, and {} gives it {}", block.noun, member.name,
                      counted(member.words.size(), "value"), block.origin, values.size());
  }
  const auto kind = member.number.is_float ? ValueKind::F32 : member.number.is_signed ? ValueKind::I32 : ValueKind::U32;
  for (size_t i = 0; i < values.size(); ++i) {
    // A matrix's stride is not part of its type's size.
    words.resize(std::max(words.size(), member.words[i] + (is_wide ? 2 : 1)), zero_word());
    words[member.words[i]] = {values[i].kind == ValueKind::Named ? kind : values[i].kind, values[i].value};
    if (is_wide && values[i].kind != ValueKind::Address)
      std::ranges::copy(two_words(values[i].value, member, block), &words[member.words[i]]);
  }
}

// `shared` has what the block may take if it is not among its own.
std::vector<PushValue> named_words(const Block& block, const NamedValues& own, const NamedValues& shared) {
  std::vector<std::string> names;
  for (const Reflection::Member& member : block.members) names.push_back(member.name);
  if (std::ranges::count(names, "0") > 0 && !own.contains("0"))
    throw input_error("its {}s have no names, as after 'optimize'; give '{}' as a list", block.noun, block.key);
  for (const auto& [name, values] : own) {
    if (std::ranges::count(names, name) == 0)
      throw input_error("{}: {}", block.origin, unknown_name(block.noun, name, names));
  }
  std::vector<PushValue> words((block.bytes + 3) / sizeof(uint32_t), zero_word());
  for (const Reflection::Member& member : block.members) {
    const NamedValues& given = own.contains(member.name) ? own : shared;
    if (!given.contains(member.name))
      throw input_error("{} gives the {} {} no value", block.origin, block.noun, member.name);
    place_member(block, member, given.at(member.name), words);
  }
  return words;
}

}  // namespace

std::vector<PushValue> push_words(const Kernel& kernel, const PassRecipe& pass, const Reflection& shader) {
  if (pass.push.listed.empty() && !(pass.push.named.empty() && kernel.push.empty()))
    return named_words({"push constant", "push", pass.origin, shader.push_bytes, shader.push_members}, pass.push.named,
                       kernel.push);
  std::vector<PushValue> words = listed_words(pass.push.listed);
  const size_t bytes = words.size() * sizeof(uint32_t);
  // What a database holds cannot be corrected. The optimiser drops a block that is not read.
  if (kernel.sources.on_disk && !pass.optimize && bytes > shader.push_bytes && !has_conditional_block(kernel, pass))
    throw input_error("it has {} bytes of push constants, and 'push' gives {}; remove the surplus", shader.push_bytes,
                      bytes);
  if (bytes < shader.push_bytes)
    throw input_error("{}: the shader has {} bytes of push constants, and 'push' gives {}", pass.origin,
                      shader.push_bytes, bytes);
  return words;
}

std::vector<PushValue> uniform_words(const Binding& given, const Reflection::Resource& block) {
  // What every device can bind.
  constexpr uint64_t most_bytes = 16384;
  const Values& values = given.uniform.value();
  if (block.block_bytes > most_bytes)
    throw input_error("{}: {} has more than {} bytes; give it a tensor", given.origin, block.title(), most_bytes);
  if (values.listed.empty())
    return named_words({"uniform", "uniform", given.origin, block.block_bytes, block.members}, values.named, {});
  std::vector<PushValue> words = listed_words(values.listed);
  if (const size_t bytes = words.size() * sizeof(uint32_t);
      bytes < block.block_bytes || bytes >= block.block_bytes + 16) {
    throw input_error("{}: {} has {} bytes with its padding, and 'uniform' gives {}", given.origin, block.title(),
                      block.block_bytes, bytes);
  }
  return words;
}

}  // namespace vkb
