#include "plan/manifest.h"

#include <algorithm>
#include <list>

#include "base/files.h"
#include "base/hash.h"
#include "base/outcome.h"
#include "ops/registry.h"
#include "plan/binding_manifest.h"
#include "plan/compile_command.h"
#include "plan/op_manifest.h"

namespace vkb {
namespace {

using namespace manifest;

constexpr size_t kMaxParameters = 64;
constexpr size_t kMaxFiles = 64;
constexpr size_t kMaxPasses = 16;
constexpr size_t kMaxShadersPerPass = 64;
// Each recipe keeps the words of its shader and includes.
constexpr size_t kMaxScannedBytes = 32 << 20;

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

  Manifest read() && {
    Sources& sources = kernel_.sources;
    add_file(sources.manifest);
    read_files();
    kernel_.source_hash = sources.hash();
    return {std::move(kernel_), std::move(own_op_)};
  }

 private:
  struct File {
    std::string key;
    toml::table table;
  };
  struct Entry {
    std::string section;
    std::string name;
    const toml::node* node;
  };

  toml::table read_toml(const std::string& key) {
    const std::string path = kernel_.sources.display_path(key);
    return parse(kernel_.sources.files[key] = decode_saved_text(read_(key), path), path);
  }

  // A built-in op's name, a table that defines an op, or a file that holds such a table.
  void read_op(const std::string& file, const toml::node& node) {
    Sources& sources = kernel_.sources;
    if (node.is_table()) {
      own_op_ = read_op_definition(node, file, sources, read_);
    } else if (const std::string name = text(node); lower(name).ends_with(".toml")) {
      const std::string key = relative_key(file, name);
      at_node(node, [&] { read_(key); });
      own_op_ = read_op_definition(read_toml(key), key, sources, read_);
    } else {
      kernel_.op = at_node(node, [&] { return builtin_op_name(name); });
      return;
    }
    kernel_.op = own_op_->name;
    kernel_.op_hash = own_op_->hash;
    kernel_.has_reference = own_op_->has_reference();
  }

  // Not find_op(): a manifest must not lean on an op that another one happens to have defined.
  static std::string builtin_op_name(const std::string& name) {
    std::vector<std::string> names;
    for (const Op* op : all_ops()) {
      if (lower(op->name()) == lower(name)) return op->name();
      names.push_back(op->name());
    }
    throw input_error("{}", unknown_name("op", name, names));
  }

  std::string source_name(const toml::node& node) {
    std::string name = text(node);
    if (!name.starts_with("src") || !parse_integer(name.substr(3)))
      fail(node.source(), "expected a source, such as src0");
    kernel_.origins[name] = position(node.source());
    return name;
  }

  static Expression feature(const toml::node& node) {
    return Expression("device." + text(node), position(node.source()));
  }

  static Record record_of(const toml::table& table) {
    if (const toml::node* schema = table.get("schema"); schema && integer(*schema) != kManifestSchema) {
      fail(schema->source(),
           fmt::format("this vkbench reads manifests of schema {}, not {}", kManifestSchema, integer(*schema)));
    }
    return {table, {"schema",    "name",     "op",          "include",      "description", "baseline",   "engine",
                    "precision", "features", "constraints", "worth_trying", "in_place",    "overwrites", "clear",
                    "params",    "derived",  "constants",   "scratch",      "push",        "pass"}};
  }

  void add_file(const std::string& key) {
    named_files_.insert(key);
    toml::table table = read_toml(key);
    std::vector<const toml::node*> includes;
    record_of(table).read_each("include", includes, [](const toml::node& node) { return &node; });
    for (const toml::node* node : includes) {
      const std::string included = relative_key(key, text(*node));
      if (named_files_.size() == kMaxFiles)
        fail(node->source(), fmt::format("a manifest has at most {} files", kMaxFiles));
      if (!named_files_.contains(included)) {
        at_node(*node, [&] { read_(included); });
        add_file(included);
      } else if (std::ranges::count(files_, included, &File::key) == 0) {
        fail(node->source(), "this file includes itself, directly or not");
      }
    }
    files_.push_back({key, std::move(table)});
  }

  // A later file's entry takes the place of an earlier file's.
  std::vector<Entry> entries_of(const std::vector<std::string>& sections) const {
    std::vector<Entry> all;
    for (const File& file : files_) {
      std::set<std::string> own;
      for (const std::string& section : sections) {
        for (const auto& [name, node] : entries(file.table.get(section))) {
          if (!own.insert(name).second) fail(node->source(), fmt::format("{} is defined twice", name));
          const auto earlier = std::ranges::find(all, name, &Entry::name);
          (earlier == all.end() ? all.emplace_back() : *earlier) = {section, name, node};
        }
      }
    }
    return all;
  }

  void read_keys(const Record& record) {
    record.read("description", kernel_.description, text);
    record.read("baseline", kernel_.baseline, flag);
    record.read("precision", kernel_.precision, precision);
    record.read("engine", kernel_.engine, text);
    const auto source = [&](const toml::node& node) { return source_name(node); };
    if (const toml::node* given = record.find("in_place"); given && given->is_table()) {
      for (const auto& [result, node] : entries(given)) {
        if (!is_result(result)) fail(node->source(), fmt::format("the op has no result {}", result));
        if (source(*node) == kernel_.in_place || kernel_.updated.contains(source(*node)))
          fail(node->source(), "this source is already one buffer with another result");
        (result == "dst" ? kernel_.in_place : kernel_.updated[source(*node)]) =
            result == "dst" ? source(*node) : result;
      }
    } else {
      record.read("in_place", kernel_.in_place, source);
    }
    std::vector<std::string> overwritten;
    record.read_each("overwrites", overwritten, source);
    kernel_.overwritten.insert(overwritten.begin(), overwritten.end());
    record.read_each("clear", kernel_.cleared, [&](const toml::node& node) {
      kernel_.origins["clear " + text(node)] = position(node.source());
      return text(node);
    });
    record.read_each("features", kernel_.constraints, feature);
    record.read_each("constraints", kernel_.constraints, expression);
    record.read_each("worth_trying", kernel_.worth_trying, expression);
  }

  // The last file that has the key, or else the manifest itself.
  const File& file_with(std::string_view key) const {
    const auto found =
        std::find_if(files_.rbegin(), files_.rend(), [&](auto& file) { return file.table.contains(key); });
    return found == files_.rend() ? files_.back() : *found;
  }

  void read_files() {
    const Record root = record_of(files_.back().table);
    root.at("schema");
    kernel_.name = text(root.at("name"));
    if (trim(kernel_.name).empty()) fail(root.at("name").source(), "the name is empty");
    read_op(file_with("op").key, record_of(file_with("op").table).at("op"));
    for (const File& file : files_) read_keys(record_of(file.table));
    for (const auto& [source, result] : kernel_.results_in_place()) kernel_.overwritten.erase(source);

    for (const auto& [section, name, node] : entries_of({"params", "derived", "constants"})) {
      if (section == "params") kernel_.parameters.push_back(parameter(name, *node));
      if (section == "derived") kernel_.derived.push_back({declare(name, *node), expression(*node)});
      if (section == "constants") kernel_.constants.push_back(constant(name, *node));
    }
    for (const auto& [section, name, node] : entries_of({"scratch"})) {
      if (is_result(name) || name.starts_with("src"))
        fail(node->source(), fmt::format("'{}' is a tensor's name", name));
      kernel_.scratch.push_back({name, scratch_bytes(name, *node)});
    }
    for (const std::string& name : kernel_.cleared) {
      const std::string& origin = kernel_.origins.at("clear " + name);
      if (!is_result(name) && std::ranges::count(kernel_.scratch, name, &Definition::name) == 0)
        throw input_error("{}: only a result or a scratch buffer can be cleared, and '{}' is neither", origin, name);
      for (const auto& [source, result] : kernel_.results_in_place()) {
        if (result == name)
          throw input_error("{}: to clear {} would wipe {}, which is one buffer with it", origin, name, source);
      }
    }
    read_passes();
    for (const auto& [section, name, node] : entries_of({"push"})) {
      const auto may_have_it = [&](const PassRecipe& pass) {
        return is_spirv_path(pass.shader) || pass.words.contains(name);
      };
      if (std::ranges::none_of(kernel_.passes, may_have_it))
        fail(node->source(), fmt::format("no shader has a push constant {}", name));
      kernel_.push[name] = named_values(*node);
    }
  }

  bool is_result(const std::string& name) const {
    for (size_t i = 0; i < (own_op_ ? own_op_->results.size() : 1); ++i) {
      if (name == result_name(i)) return true;
    }
    return false;
  }

  void read_passes() {
    const toml::node& last = record_of(file_with("pass").table).at("pass");
    std::vector<std::pair<std::string, const toml::node*>> passes;
    for (const File& file : files_) {
      if (!file.table.contains("pass")) continue;
      for (const toml::node& node : as<toml::array>(*file.table.get("pass"), "[[pass]], with double brackets"))
        passes.emplace_back(file.key, &node);
    }
    if (passes.empty() || passes.size() > kMaxPasses)
      fail(last.source(), fmt::format("a kernel has 1 to {} passes", kMaxPasses));
    for (const auto& [file, node] : passes) {
      file_in_hand_ = file;
      add_pass(*node);
    }
  }

  static Expression precision(const toml::node& node) {
    const std::string word = text(node);
    for (const Precision known : kPrecisions) {
      const std::string name = name_of(known);
      if (word == name) return Expression("'" + word + "'");
      const std::string spelt_out = (name[0] == 'f' ? "fp" : "int") + name.substr(1);
      if (lower(word) == name || lower(word) == spelt_out)
        fail(node.source(), fmt::format("unknown precision '{}'; did you mean {}?", word, name));
    }
    return expression(node);
  }

  std::string declare(const std::string& name, const toml::node& node) {
    kernel_.origins[identifier(name, node)] = position(node.source());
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
    if (kernel_.parameters.size() == kMaxParameters)
      fail(node.source(), fmt::format("a kernel has at most {} parameters", kMaxParameters));
    if (list(record.at("values")).size() > kMaxParameterValues)
      fail(node.source(), fmt::format("a parameter has at most {} values", kMaxParameterValues));
    for (const toml::node& item : list(record.at("values"))) {
      const Value value = item.is_string() ? at_node(item, [&] { return parse_setting(text(item)); }) : integer(item);
      if (std::ranges::count(result.values, value) > 0) fail(item.source(), "a repeated value");
      if (!result.values.empty() && value.index() != result.values.front().index())
        fail(item.source(), "a parameter's values are all whole numbers, or all words");
      if (result.spec_id && std::holds_alternative<std::string>(value))
        fail(item.source(), "a word can only be a macro; remove 'spec_id'");
      result.values.push_back(value);
    }
    if (result.values.empty()) fail(node.source(), fmt::format("{} has no values", name));
    const auto literal = [&](const Value& value) {
      const char* quote = std::holds_alternative<std::string>(value) ? "'" : "";
      return Expression(quote + to_text(value) + quote, position(node.source()));
    };
    result.fallback = literal(result.values.front());
    record.read("default", result.fallback, [&](const toml::node& given) {
      const bool is_word = given.is_string() && std::ranges::count(result.values, Value(text(given))) > 0;
      return is_word ? literal(text(given)) : expression(given);
    });
    record.read("when", result.when, expression);
    return result;
  }

  Definition constant(const std::string& name, const toml::node& node) {
    if (!node.is_table()) return {declare(name, node), expression(node)};
    const Record record(node, {"value", "spec_id", "optional"});
    Definition result{declare(name, node), expression(record.at("value")), spec_id(record)};
    record.read("optional", result.optional, flag);
    return result;
  }

  Expression scratch_bytes(const std::string& name, const toml::node& node) {
    if (!node.is_table()) return expression(node);
    const Record record(node, {"bytes", "zeroed"});
    if (record.find("zeroed") && flag(record.at("zeroed"))) kernel_.zeroed.insert(name);
    return expression(record.at("bytes"));
  }

  static bool is_vulkan13(const toml::node& node) {
    if (text(node) != "1.2" && text(node) != "1.3") fail(node.source(), R"(expected "1.2" or "1.3")");
    return text(node) == "1.3";
  }

  static Definition macro(const std::string& name, const toml::node& node) {
    if (!node.is_table()) return {name, expression(node)};
    const Record record(node, {"value", "when"});
    Definition result{name, Expression("1")};
    record.read("value", result.value, expression);
    record.read("when", result.when, expression);
    return result;
  }

  PassRecipe& add_recipe(const PassRecipe& common, const toml::node& file) {
    PassRecipe& recipe = kernel_.passes.emplace_back(common);
    Sources& sources = kernel_.sources;
    recipe.shader = relative_key(file_in_hand_, text(file));
    try {
      at_node(file, [&] { add_shader(sources, recipe.shader, read_); });
    } catch (const Error& error) {
      recipe.missing = error.what();
      return recipe;
    }
    if (!recipe.compile && !is_spirv_path(recipe.shader))
      at_node(file, [&] { require_built_in_language(recipe.shader); });
    Hasher hasher;
    std::vector<std::string> paths = sources.closure(recipe.shader);
    for (const std::string& import : recipe.imports)
      std::ranges::copy(sources.closure(import), std::back_inserter(paths));
    if (is_hlsl_path(recipe.shader) || recipe.compile) hasher.add(recipe.shader).add(recipe.entry);
    if (recipe.compile) {
      hasher.add(sources.files.at(stamp_key(*recipe.compile)));
      for (const std::string& word : recipe.compile->words) {
        hasher.add(word).add(recipe.compile->files.contains(word) ? recipe.compile->files.at(word) : "");
        add_words(word, recipe.words);
      }
    }
    for (const std::string& path : paths) {
      hasher.add(sources.files.at(path));
      if (is_spirv_path(path)) continue;
      scanned_bytes_ += sources.files.at(path).size();
      if (scanned_bytes_ > kMaxScannedBytes) {
        fail(file.source(), fmt::format("a kernel has at most {} of GLSL, counting a file each time that it is used",
                                        format_bytes(kMaxScannedBytes)));
      }
      add_words(sources.files.at(path), recipe.words);
    }
    recipe.source_hash = hasher.hex();
    return recipe;
  }

  // A recipe for each shader that the pass lists. They share its origin. An engine's build may lack some of them.
  void add_shaders(const PassRecipe& common, const toml::node& shaders) {
    if (!shaders.is_array()) {
      add_recipe(common, shaders);
    } else if (list(shaders).empty() || list(shaders).size() > kMaxShadersPerPass) {
      fail(shaders.source(), fmt::format("a pass lists 1 to {} shaders", kMaxShadersPerPass));
    } else {
      for (const toml::node& item : list(shaders)) {
        const Record choice(item, {"file", "when", "optimize"});
        PassRecipe& recipe = add_recipe(common, choice.at("file"));
        choice.read("when", recipe.chosen, expression);
        choice.read("optimize", recipe.optimize, flag);
      }
    }
  }

  UserCommand compile_command(const toml::node& words) {
    Sources& sources = kernel_.sources;
    UserCommand command = read_command(words, file_in_hand_, sources, read_);
    at_node(words, [&] { check_compile_command(command); });
    // A script is part of the kernel, and a compiler's binary is not.
    const std::string& program = command.words.front();
    if (command.files.contains(program) && command.files.at(program).find('\0') != std::string::npos) {
      command.files.erase(program);
      sources.files.erase(relative_key(file_in_hand_, program));
    }
    const std::string key = stamp_key(command);
    sources.files[key] = sources.on_disk ? compiler_stamp(command) : at_node(words, [&] { return read_(key); });
    return command;
  }

  static std::vector<Expression> axes(const toml::node& node) {
    std::vector<Expression> lengths;
    if (!node.is_array()) lengths.push_back(expression(node));
    for (size_t i = 0; node.is_array() && i < list(node).size(); ++i) lengths.push_back(expression(list(node)[i]));
    if (lengths.empty() || lengths.size() > 3) fail(node.source(), "expected one to three counts");
    lengths.resize(3, Expression("1"));
    return lengths;
  }

  void add_pass(const toml::node& node) {
    const Record record(node, {"shader", "entry", "optimize", "vulkan", "bind", "push", "groups", "defines", "when",
                               "subgroup_size", "robust", "compile", "imports", "threads", "workgroup", "fallback"});
    PassRecipe result;
    result.origin = position(node.source());
    record.read("entry", result.entry, text);
    record.read("robust", result.robust, flag);
    record.read("optimize", result.optimize, flag);
    record.read("when", result.when, expression);
    record.read("subgroup_size", result.subgroup_size, expression);
    record.read("vulkan", result.vulkan13, is_vulkan13);
    record.read("bind", result.bind, bindings);
    record.read("push", result.push, block_values);
    if (result.bind.empty() && !record.find("push")) fail(node.source(), "'bind' must list 1 to 32 buffers");
    for (const auto& [name, value] : entries(record.find("defines"))) result.defines.push_back(macro(name, *value));
    record.read("compile", result.compile, [&](const toml::node& words) { return compile_command(words); });
    record.read_each("imports", result.imports, [&](const toml::node& file) {
      if (!result.compile) fail(file.source(), "'imports' is for a pass that has 'compile'");
      std::string key = relative_key(file_in_hand_, text(file));
      at_node(file, [&] { add_shader(kernel_.sources, key, read_); });
      return key;
    });

    record.read("workgroup", result.workgroup, axes);
    result.counts_threads = record.find("threads") != nullptr;
    if (result.counts_threads) {
      if (record.find("groups")) fail(record.at("groups").source(), "give 'groups' or 'threads', not both");
      result.groups = axes(record.at("threads"));
    } else if (const toml::node& groups = record.at("groups"); !groups.is_array()) {
      result.groups.push_back(expression(groups));
    } else if (record.read_each("groups", result.groups, expression); result.groups.size() != 3) {
      fail(groups.source(), "'groups' is a list of three counts, or one count outside a list");
    }

    const size_t first = kernel_.passes.size();
    add_shaders(result, record.at("shader"));
    result.is_fallback = true;
    if (record.find("fallback")) add_shaders(result, record.at("fallback"));
    const auto added = std::span(kernel_.passes).subspan(first);
    if (std::ranges::count(added, "", &PassRecipe::missing) > 0) return;
    const auto fallback = std::ranges::find(added, true, &PassRecipe::is_fallback);
    throw input_error("{}{}", added.front().missing, fallback == added.end() ? "" : "\nOr " + fallback->missing);
  }

  std::list<File> files_;  // Each after those that it includes.
  std::set<std::string> named_files_;
  std::string file_in_hand_;
  Kernel kernel_;
  std::optional<OpDefinition> own_op_;
  FileReader read_;
  std::set<int64_t> spec_ids_;
  size_t scanned_bytes_ = 0;
};

}  // namespace

Manifest read_manifest(Sources sources, FileReader read) {
  return ManifestReader(std::move(sources), std::move(read)).read();
}

}  // namespace vkb
