#include <algorithm>

#include "core/embedded.h"
#include "core/files.h"
#include "core/hash.h"
#include "kernel/kernel.h"
#include "kernel/manifest_table.h"
#include "ops/registry.h"

namespace vkb {
namespace {

using namespace manifest;

constexpr int64_t kSchema = 1;
constexpr size_t kMaxPasses = 16;
constexpr size_t kMaxBindings = 32;
constexpr uint64_t kMaxFileBytes = 16 << 20;

bool is_identifier_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

void add_words(std::string_view source, std::set<std::string>& words) {
  for (auto at = source.begin(); at != source.end();) {
    const auto begin = std::find_if(at, source.end(), is_identifier_letter);
    at = std::find_if_not(begin, source.end(), is_identifier_letter);
    words.emplace(begin, at);
  }
}

class ManifestReader {
 public:
  ManifestReader(Sources sources, FileReader read) : read_(std::move(read)) { kernel_.sources = std::move(sources); }

  Kernel read() && {
    Sources& sources = kernel_.sources;
    const std::string& content = sources.files[sources.manifest] = read_(sources.manifest);
    try {
      read_root(toml::parse(content, sources.display_path(sources.manifest)));
    } catch (const toml::parse_error& error) {
      fail(error.source(), std::string(error.description()));
    }
    kernel_.source_hash = sources.hash();
    return std::move(kernel_);
  }

 private:
  void read_root(const toml::table& table) {
    if (const toml::node* schema = table.get("schema"); schema && integer(*schema) != kSchema) {
      fail(schema->source(),
           fmt::format("this vkbench reads manifests of schema {}, not {}", kSchema, integer(*schema)));
    }
    const Record root(table, {"schema", "name", "op", "description", "baseline", "precision", "constraints", "params",
                              "derived", "constants", "scratch", "pass"});
    root.at("schema");
    kernel_.name = text(root.at("name"));
    if (trim(kernel_.name).empty()) fail(root.at("name").source(), "the name is empty");
    at_node(root.at("op"), [&] { kernel_.op = find_op(text(root.at("op"))).name(); });
    root.read("description", kernel_.description, text);
    root.read("baseline", kernel_.baseline, flag);
    root.read("precision", kernel_.precision, precision);
    root.read_each("constraints", kernel_.constraints, expression);

    for (const auto& [name, node] : entries(root.find("params"))) kernel_.parameters.push_back(parameter(name, *node));
    for (const auto& [name, node] : entries(root.find("derived"))) {
      kernel_.derived.push_back({declare(name, *node), expression(*node)});
    }
    for (const auto& [name, node] : entries(root.find("constants"))) kernel_.constants.push_back(constant(name, *node));
    for (const auto& [name, node] : entries(root.find("scratch"))) {
      if (name == "dst" || name.starts_with("src")) fail(node->source(), fmt::format("'{}' is a tensor's name", name));
      kernel_.scratch.push_back({name, scratch_bytes(name, *node)});
    }
    const toml::array& passes = as<toml::array>(root.at("pass"), "[[pass]], with double brackets");
    if (passes.empty() || passes.size() > kMaxPasses) {
      fail(passes.source(), fmt::format("a kernel has 1 to {} passes", kMaxPasses));
    }
    for (const toml::node& node : passes) kernel_.passes.push_back(pass(node));
  }

  template <class Action>
  static void at_node(const toml::node& node, Action action) {
    text(node);
    try {
      action();
    } catch (const Error& error) {
      fail(node.source(), error.what());
    }
  }

  static Expression precision(const toml::node& node) {
    const std::string word = text(node);
    return word == "f32" || word == "f16" ? Expression("'" + word + "'") : expression(node);
  }

  std::string declare(const std::string& name, const toml::node& node) {
    if (name.empty() || !std::ranges::all_of(name, is_identifier_letter) || (name[0] >= '0' && name[0] <= '9')) {
      fail(node.source(), fmt::format("'{}' is not a name that a shader could use", name));
    }
    if (!declared_.insert(name).second) fail(node.source(), fmt::format("{} is defined twice", name));
    return name;
  }

  std::optional<uint32_t> spec_id(const Record& record) {
    const toml::node* node = record.find("spec_id");
    if (!node) return std::nullopt;
    const int64_t id = integer(*node);
    if (id < 0 || id > UINT32_MAX) fail(node->source(), "spec_id is out of range");
    if (!spec_ids_.insert(id).second) fail(node->source(), fmt::format("spec_id {} is used twice", id));
    return static_cast<uint32_t>(id);
  }

  Parameter parameter(const std::string& name, const toml::node& node) {
    const Record record(node, {"values", "default", "spec_id", "when"});
    Parameter result{declare(name, node), {}, Expression(), spec_id(record), Expression()};
    for (const toml::node& item : list(record.at("values"))) {
      if (std::ranges::find(result.values, integer(item)) != result.values.end())
        fail(item.source(), "a repeated value");
      result.values.push_back(integer(item));
    }
    if (result.values.empty()) fail(node.source(), fmt::format("{} has no values", name));
    result.fallback = Expression(std::to_string(result.values.front()));
    record.read("default", result.fallback, expression);
    record.read("when", result.when, expression);
    return result;
  }

  Definition constant(const std::string& name, const toml::node& node) {
    if (!node.is_table()) return {declare(name, node), expression(node)};
    const Record record(node, {"value", "spec_id"});
    return {declare(name, node), expression(record.at("value")), spec_id(record)};
  }

  Expression scratch_bytes(const std::string& name, const toml::node& node) {
    if (!node.is_table()) return expression(node);
    const Record record(node, {"bytes", "zeroed"});
    if (record.find("zeroed") && flag(record.at("zeroed"))) kernel_.zeroed.insert(name);
    return expression(record.at("bytes"));
  }

  // A plain name stands for itself.
  static Expression buffer_name(const toml::node& node) {
    const std::string name = text(node);
    return std::ranges::all_of(name, is_identifier_letter) ? Expression("'" + name + "'", position(node.source()))
                                                           : expression(node);
  }

  static bool is_vulkan13(const toml::node& node) {
    if (text(node) != "1.2" && text(node) != "1.3") fail(node.source(), R"(expected "1.2" or "1.3")");
    return text(node) == "1.3";
  }

  static PushValue push_value(const toml::node& node) {
    const Record record(node, {"u32", "i32", "f32"});
    const auto fields = entries(&node);
    if (fields.size() != 1) fail(node.source(), "expected one type and one value, such as { u32 = \"n\" }");
    using Kind = PushValue::Kind;
    return {record.find("u32") ? Kind::U32 : record.find("i32") ? Kind::I32 : Kind::F32, expression(*fields[0].second)};
  }

  PassRecipe pass(const toml::node& node) {
    const Record record(
        node, {"shader", "entry", "optimize", "vulkan", "bind", "push", "groups", "defines", "when", "subgroup_size"});
    PassRecipe result;
    result.origin = position(node.source());
    Sources& sources = kernel_.sources;
    result.shader = relative_key(sources.manifest, text(record.at("shader")));
    at_node(record.at("shader"), [&] { add_shader(sources, result.shader, read_); });
    Hasher hasher;
    for (const std::string& path : sources.closure(result.shader)) {
      hasher.add(sources.files.at(path));
      if (!is_spirv_path(path)) add_words(sources.files.at(path), result.words);
    }
    result.source_hash = hasher.hex();

    record.read("entry", result.entry, text);
    record.read("optimize", result.optimize, flag);
    record.read("when", result.when, expression);
    record.read("subgroup_size", result.subgroup_size, expression);
    record.read("vulkan", result.vulkan13, is_vulkan13);
    record.read_each("bind", result.bind, buffer_name);
    if (result.bind.empty() || result.bind.size() > kMaxBindings) {
      fail(node.source(), fmt::format("'bind' must list 1 to {} buffers", kMaxBindings));
    }
    record.read_each("push", result.push, push_value);
    for (const auto& [name, value] : entries(record.find("defines")))
      result.defines.push_back({name, expression(*value)});

    const toml::node& groups = record.at("groups");
    if (!groups.is_array()) {
      result.groups.push_back(expression(groups));
    } else if (record.read_each("groups", result.groups, expression); result.groups.size() != 3) {
      fail(groups.source(), "'groups' is a list of three counts, or one count outside a list");
    }
    return result;
  }

  Kernel kernel_;
  FileReader read_;
  std::set<std::string> declared_;
  std::set<int64_t> spec_ids_;
};

KernelPtr read_kernel(Sources sources, FileReader read) {
  return std::make_shared<Kernel>(ManifestReader(std::move(sources), std::move(read)).read());
}

}  // namespace

KernelPtr load_kernel(const std::filesystem::path& manifest) {
  const std::filesystem::path folder = manifest.parent_path();
  return read_kernel({manifest.filename().string(), {}, folder}, [&](const std::string& path) {
    return path.starts_with('<') ? read_embedded(path) : read_file(folder / path, kMaxFileBytes);
  });
}

KernelPtr load_kernel(const Sources& stored) {
  return read_kernel({stored.manifest, {}}, [&](const std::string& path) {
    const auto file = stored.files.find(path);
    if (file == stored.files.end()) throw input_error("the stored kernel lacks {}", path);
    return file->second;
  });
}

const std::vector<KernelPtr>& builtin_kernels() {
  static const std::vector<KernelPtr> kernels = [] {
    std::vector<KernelPtr> found;
    for (const auto& [path, content] : embedded_files()) {
      if (path.ends_with(".toml")) found.push_back(read_kernel({std::string(path), {}}, read_embedded));
    }
    std::ranges::stable_sort(found, {},
                             [](const KernelPtr& kernel) { return std::pair(kernel->op, !kernel->baseline); });
    return found;
  }();
  return kernels;
}

}  // namespace vkb
