#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/expression.h"
#include "base/user_command.h"
#include "plan/path_variables.h"
#include "plan/sources.h"

// A manifest, parsed. docs/manifests.md describes each key.
namespace vkb {

inline constexpr int64_t kManifestSchema = 1;
inline constexpr size_t kMaxParameterValues = 4096;

struct Parameter {
  std::string name;
  std::vector<Value> values;  // Whole numbers, or words.
  Expression fallback;
  std::optional<uint32_t> spec_id;
  Expression when;
};

struct Definition {
  std::string name;
  Expression value;
  std::optional<uint32_t> spec_id = {};
  bool optional = false;  // The shader need not have that ID.
  Expression when{"1"};   // Of a pass's macro: whether it is defined.
};

struct PushValue {
  // For an address, the value is a buffer's name. The shader gives the type of one that is named.
  enum class Kind { U32, I32, F32, Address, Named };
  Kind kind = Kind::U32;
  Expression value;
};

// Several values are for an array or a vector.
using NamedValues = std::map<std::string, std::vector<PushValue>>;

// The content of a block of push constants or of a uniform buffer, in one of two ways.
struct Values {
  std::vector<PushValue> listed;
  NamedValues named;
};

// An entry of `bind`.
struct Binding {
  std::string origin;
  std::string place;        // The shader's name for it, or "SET.BINDING". Empty in a list.
  Expression buffer{"''"};  // Gives a buffer's name, or '' for none.
  std::optional<Values> uniform = {};
  std::vector<Expression> size = {};  // Of an image.
  std::string type = {};
  std::optional<uint32_t> filter = {};  // As in vkbench_form.
  std::optional<uint32_t> edge = {};
};

struct PassRecipe {
  std::string origin;  // Where it stands in the manifest.
  std::string shader;  // A key of Sources::files.
  std::string entry = "main";
  bool optimize = false;
  bool vulkan13 = false;
  bool robust = false;
  std::string missing;                 // Why the shader could not be read, if it is one of several.
  std::optional<UserCommand> compile;  // In place of shaderc.
  std::vector<std::string> imports;    // Files that the command needs, beside those that the shader includes.
  std::vector<Binding> bind;
  Values push;
  std::vector<Expression> groups;     // Three axes, or one count that is folded to fit the device.
  bool counts_threads = false;        // Then `groups` has three axes of invocations.
  std::vector<Expression> workgroup;  // In place of the shader's own size.
  bool is_fallback = false;           // For where the pass's other shader is missing.
  std::vector<Definition> defines;
  Expression when;
  Expression chosen;  // Among the shaders that one [[pass]] lists.
  Expression subgroup_size{"0"};

  std::string source_hash;      // Of the shader and its includes.
  std::set<std::string> words;  // Every identifier in them. Other defines are withheld, so that passes are shared.
};

struct Kernel {
  std::string name;
  std::string op;
  std::string description;
  bool baseline = false;
  std::string engine;   // Whose shader it is. Its defaults are then that engine's present choice.
  std::string op_hash;  // Of the op's definition, if the manifest has one.
  bool has_reference = true;
  Expression precision{"'f32'"};
  std::vector<Expression> constraints;
  std::vector<Expression> worth_trying;  // Further ones, for a search alone.
  std::vector<Parameter> parameters;
  std::vector<Definition> derived;    // For expressions only.
  std::vector<Definition> constants;  // For shaders too.
  std::vector<Definition> scratch;
  std::set<std::string> zeroed;  // Names in `scratch`.
  std::string in_place;          // As in Plan.
  std::map<std::string, std::string> updated;
  std::set<std::string> overwritten;
  std::vector<std::string> cleared;  // Results and scratch that every run fills with zeros first.
  NamedValues push;                  // For every pass that gives no list, and no value of its own.
  std::vector<PassRecipe> passes;
  std::map<std::string, std::string> origins;  // Where the manifest declares a name, or says that it changes a source.

  Sources sources;
  std::string source_hash;

  // By their sources.
  std::map<std::string, std::string> results_in_place() const {
    auto all = updated;
    if (!in_place.empty()) all[in_place] = "dst";
    return all;
  }
};

using KernelPtr = std::shared_ptr<const Kernel>;

// Each of these also makes known the op that the manifest defines, if it defines one.
KernelPtr load_kernel(const std::filesystem::path& manifest, const PathVariables& variables = {});
// From sources that a database kept.
KernelPtr load_kernel(const Sources& stored);
// The manifests in configs/engines, by name and in groups by engine. Empty if `name` is neither.
std::vector<KernelPtr> engine_kernels(const std::string& name, const PathVariables& variables);
std::vector<std::string> engine_kernel_names();
// By op, the baseline first.
const std::vector<KernelPtr>& builtin_kernels();

}  // namespace vkb
