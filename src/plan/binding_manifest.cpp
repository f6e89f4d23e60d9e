#include "plan/binding_manifest.h"

#include "ops/description.h"

namespace vkb::manifest {
namespace {

constexpr size_t kMaxBindings = 32;

// A plain name stands for itself.
Expression buffer_name(const toml::node& node) {
  const std::string name = text(node);
  return std::ranges::all_of(name, is_identifier_letter) ? Expression("'" + name + "'", position(node.source()))
                                                         : expression(node);
}

PushValue typed_value(const toml::node& node) {
  const Record record(node, {"u32", "i32", "f32", "address"});
  const auto fields = entries(&node);
  if (fields.size() != 1) fail(node.source(), "expected one type and one value, such as { u32 = \"n\" }");
  using Kind = PushValue::Kind;
  if (record.find("address")) return {Kind::Address, buffer_name(record.at("address"))};
  return {record.find("u32") ? Kind::U32 : record.find("i32") ? Kind::I32 : Kind::F32, expression(*fields[0].second)};
}

bool is_address(const toml::node& node) { return node.is_table() && node.as_table()->contains("address"); }

PushValue named_value(const toml::node& node) {
  return is_address(node) ? typed_value(node) : PushValue{PushValue::Kind::Named, expression(node)};
}

// A table within it is for a structure's members.
void add_named(const toml::node& table, const std::string& prefix, NamedValues& values) {
  for (const auto& [name, node] : entries(&table)) {
    if (node->is_table() && !is_address(*node)) {
      add_named(*node, prefix + name + ".", values);
    } else {
      values[prefix + name] = named_values(*node);
    }
  }
}

// Its place in the list, which is Vulkan's number for it.
uint32_t one_of(const toml::node& node, const std::string& what, const std::vector<std::string>& words) {
  const auto found = std::ranges::find(words, lower(text(node)));
  if (found == words.end()) fail(node.source(), unknown_name(what, text(node), words));
  return static_cast<uint32_t>(found - words.begin());
}

Binding binding(const std::string& place, const toml::node& node) {
  Binding result{position(node.source()), place};
  if (!node.is_table()) {
    result.buffer = buffer_name(node);
    return result;
  }
  const Record record(node, {"uniform", "image", "size", "type", "filter", "edge"});
  record.read("uniform", result.uniform, block_values);
  if (result.uniform && entries(&node).size() > 1) fail(node.source(), "'uniform' stands alone");
  record.read("image", result.buffer, buffer_name);
  record.read_each("size", result.size, expression);
  record.read("type", result.type, text);
  if (!result.type.empty() && !find_type(result.type))
    fail(record.at("type").source(), unknown_name("type", result.type, type_names()));
  record.read("filter", result.filter,
              [](const toml::node& word) { return one_of(word, "filter", {"nearest", "linear"}); });
  record.read("edge", result.edge,
              [](const toml::node& word) { return one_of(word, "edge", {"repeat", "mirror", "clamp", "zero"}); });
  if (!result.uniform && !record.find("image") && !result.filter && !result.edge)
    fail(node.source(), "expected 'uniform', 'image' or, for a sampler, 'filter'");
  return result;
}

}  // namespace

std::vector<PushValue> named_values(const toml::node& node) {
  if (!node.is_array()) return {named_value(node)};
  std::vector<PushValue> values;
  for (const toml::node& item : list(node)) values.push_back(named_value(item));
  return values;
}

Values block_values(const toml::node& node) {
  Values values;
  if (node.is_table()) {
    add_named(node, "", values.named);
  } else {
    for (const toml::node& item : list(node)) values.listed.push_back(typed_value(item));
  }
  return values;
}

std::vector<Binding> bindings(const toml::node& node) {
  std::vector<Binding> all;
  if (node.is_table()) {
    for (const auto& [place, entry] : entries(&node)) {
      if (place.empty()) fail(entry->source(), "the name is empty");
      all.push_back(binding(place, *entry));
    }
  } else {
    for (const toml::node& entry : list(node)) all.push_back(binding("", entry));
  }
  if (all.size() > kMaxBindings) fail(node.source(), fmt::format("'bind' must list 1 to {} buffers", kMaxBindings));
  return all;
}

}  // namespace vkb::manifest
