#include <fmt/ranges.h>

#include <set>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "jobs/starter/outline.h"
#include "ops/description.h"
#include "plan/images.h"

namespace vkb {
namespace {

// JSON's strings are TOML's too.
std::string in_quotes(const std::string& text) { return to_json_text(text); }

std::string toml_key(const std::string& name) {
  const auto is_bare = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return std::ranges::all_of(name, is_bare) ? name : in_quotes(name);
}

std::string quoted_list(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(in_quotes(word));
  return "[" + join(quoted, ", ") + "]";
}

class StarterWriter {
 public:
  explicit StarterWriter(const Outline& outline) : outline_(outline) {
    for (size_t axis = 0; axis < 3; ++axis) {
      if (outline.shader.workgroup.at(axis) > 1) axes_ = axis + 1;
    }
    for (const Outline::Slot& slot : outline.slots) {
      if (slot.resource.is_image()) axes_ = std::max(axes_, slot.resource.image_axes());
    }
    sizes_.assign(kStarterKeys.begin() + (axes_ == 1 ? 0 : 1), kStarterKeys.begin() + (axes_ == 1 ? 1 : axes_ + 1));
  }

  std::string write(const ShaderRequest& request, const std::string& name, const std::string& shader_path) && {
    std::string bind;
    for (const Outline::Slot& slot : outline_.slots)
      bind += fmt::format("{} = {}\n", toml_key(slot.name), binding(slot));
    const std::string push = block_text(outline_.shader.push_members, outline_.shader.push_bytes);
    if (results_.empty())
      throw input_error("{} writes no buffer or image, so there is nothing to check", request.path.string());

    std::string text = fmt::format(
        "# The sizes are guesses: correct `keys`, each `ne`, the values that the shader is given, and `threads`.\n"
        "schema = 1\nname = \"{}\"\n",
        lower(name));
    if (!in_place_.empty())
      text += fmt::format("in_place = {{ {} }}  # It reads what it writes.\n", join(in_place_, ", "));
    if (!cleared_.empty()) text += fmt::format("clear = {}  # It changes these atomically.\n", quoted_list(cleared_));
    text += fmt::format("# If it has no test of its bounds, refuse other sizes: constraints = [\"{} % 64 == 0\"]\n",
                        sizes_.front());
    if (sources_.empty()) sources_ = "  { ne = [\"1\"] },  # The shader reads none.\n";
    text += fmt::format(
        "\n[op]\nname = \"{}\"\nkeys = {{ {} }}\nsources = [\n{}]\n{}"
        "# Without a reference, variants are only compared with the default one.\n"
        "# reference = {{ command = [\"python3\", \"reference.py\"] }}\n",
        name, std::array{"n = 65536", "width = 256, height = 256", "width = 64, height = 64, depth = 16"}.at(axes_ - 1),
        sources_, results_);
    text += parameters_text();
    text += fmt::format("\n[[pass]]\nshader = {}\n", in_quotes(shader_path));
    if (outline_.entry != "main") text += fmt::format("entry = {}\n", in_quotes(outline_.entry));
    if (!request.compile.empty()) text += fmt::format("compile = {}\n", quoted_list(request.compile));
    if (!resized_.empty()) text += fmt::format("workgroup = {}\n", quoted_list(resized_));
    if (outline_.shader.push_bytes > 0) text += fmt::format("push = {}\n", push);
    text += fmt::format("threads = {}  # Invocations in all. Or give `groups`.\n", quoted_list(sizes_));
    return text + (bind.empty() ? "" : "\n[pass.bind]\n" + bind);
  }

 private:
  struct Tensor {
    std::string type = "f32";
    std::vector<std::string> ne = {};
    bool is_texel = false;

    std::string text(bool is_source) const {
      const bool needs_domain = is_source && !is_texel && find_type(type)->is_integer();
      return fmt::format("{{ type = \"{}\", ne = {}{} }}", type, quoted_list(ne), needs_domain ? ", below = 100" : "");
    }
  };

  Tensor tensor_of(const Reflection::Resource& resource) const {
    const Reflection::Number& number = resource.number;
    Tensor tensor{number.name(), sizes_};
    if (!find_type(tensor.type)) return {"u32", sizes_};
    uint64_t width = resource.element_bytes / number.bytes;
    if (resource.is_image()) {
      const auto format = std::ranges::find(texel_formats(), resource.format, &TexelFormat::name);
      tensor.is_texel = format != texel_formats().end() && format->read_as.is_float;
      if (format != texel_formats().end()) tensor.type = format->type->name;
      width = format != texel_formats().end() ? format->channels : 4;
      tensor.ne.resize(resource.image_axes());
    } else if (width == 0) {
      return {tensor.type, {std::to_string(resource.block_bytes / number.bytes)}};
    }
    if (width > 1) tensor.ne.insert(tensor.ne.begin(), std::to_string(width));
    return tensor;
  }

  std::string add_source(const Tensor& tensor, const std::string& title) {
    std::string name = fmt::format("src{}", source_count_++);
    sources_ += fmt::format("  {},  # {}: {}\n", tensor.text(true), name, toml_key(title));
    return name;
  }

  std::string add_result(const Tensor& tensor, const std::string& title) {
    std::string name = result_name(result_count_++);
    results_ += fmt::format("{} = {}  # {}\n", name, tensor.text(false), toml_key(title));
    return name;
  }

  std::string binding(const Outline::Slot& slot) {
    const Reflection::Resource& resource = slot.resource;
    if (resource.descriptor == kSampler) return R"({ filter = "nearest", edge = "clamp" })";
    constexpr uint64_t most_value_bytes = 1024;
    if (resource.descriptor == kUniformBuffer && resource.block_bytes <= most_value_bytes)
      return fmt::format("{{ uniform = {} }}", block_text(resource.members, resource.block_bytes));
    const Tensor tensor = tensor_of(resource);
    const bool is_both = slot.use.writes && slot.use.reads;
    std::string name;
    if (!slot.use.changes() || is_both) name = add_source(tensor, slot.name);
    if (slot.use.changes()) {
      const std::string source = std::exchange(name, add_result(tensor, slot.name));
      if (is_both) in_place_.push_back(name + " = " + in_quotes(source));
      if (!slot.use.writes) cleared_.push_back(name);
    }
    if (resource.descriptor != kCombinedImage) return in_quotes(name);
    return fmt::format(R"({{ image = "{}", filter = "nearest", edge = "clamp" }})", name);
  }

  std::string value_of(const Reflection::Member& member, size_t index, bool is_last_pointer) {
    if (member.is_pointer) {
      const bool is_result = is_last_pointer && results_.empty();
      const Tensor tensor{"f32", sizes_};
      return fmt::format("{{ address = \"{}\" }}",
                         is_result ? add_result(tensor, member.name) : add_source(tensor, member.name));
    }
    if (member.number.is_float) return "1.0";
    if (member.words.size() > 1) return index < sizes_.size() ? in_quotes(sizes_[index]) : "1";
    const std::string name = lower(member.name);
    for (const char* part : {"offset", "flag", "mode"}) {
      if (name.find(part) != std::string::npos) return "0";
    }
    const auto named =
        std::ranges::find_if(sizes_, [&](const std::string& size) { return name.find(size) != std::string::npos; });
    return in_quotes(named != sizes_.end() ? *named : sizes_.front());
  }

  std::string block_text(const std::vector<Reflection::Member>& members, uint64_t bytes) {
    // Narrower members can only be given word by word.
    if (std::ranges::any_of(members, [](const Reflection::Member& member) { return member.words.empty(); }))
      return "[" + join(std::vector<std::string>((bytes + 3) / 4, "{ u32 = 0 }"), ", ") + "]";
    std::vector<std::string> entries;
    for (auto member = members.begin(); member != members.end(); ++member) {
      const bool is_last_pointer = std::ranges::none_of(member + 1, members.end(), &Reflection::Member::is_pointer);
      std::vector<std::string> values;
      while (values.size() < member->words.size()) values.push_back(value_of(*member, values.size(), is_last_pointer));
      entries.push_back(toml_key(member->name) + " = " +
                        (values.size() == 1 ? values[0] : "[" + join(values, ", ") + "]"));
    }
    return "{ " + join(entries, ", ") + " }";
  }

  std::string workgroup_values(size_t axis, int64_t present) const {
    std::set<int64_t> values = axes_ == 1   ? std::set<int64_t>{32, 64, 128, 256, 512}
                               : axes_ == 2 ? std::set<int64_t>{4, 8, 16, 32}
                                            : std::set<int64_t>{2, 4, 8};
    if (axis >= axes_) values.clear();
    // A shader that leaves its size to a constant mostly has 1 there.
    const int64_t fallback = present == 1 && !values.empty() ? *std::next(values.begin()) : present;
    values.insert(fallback);
    return fmt::format("values = [{}], default = {}", fmt::join(values, ", "), fallback);
  }

  std::string parameters_text() {
    std::string parameters;
    std::string constants;
    for (const Outline::Knob& knob : outline_.knobs) {
      const std::string id = knob.spec_id ? fmt::format(", spec_id = {}", *knob.spec_id) : "";
      const auto& ids = outline_.shader.workgroup_spec_ids;
      const size_t axis = knob.spec_id ? std::ranges::find(ids, knob.spec_id) - ids.begin() : ids.size();
      if (const auto* real = std::get_if<double>(&knob.present)) {
        constants += fmt::format("{} = {{ value = \"{:.9e}\"{} }}\n", knob.name, *real, id);
      } else if (axis < ids.size()) {
        parameters +=
            fmt::format("{} = {{ {}{} }}\n", knob.name, workgroup_values(axis, std::get<int64_t>(knob.present)), id);
      } else {
        parameters += fmt::format("{} = {{ values = [{}]{} }}\n", knob.name, to_json_text(knob.present), id);
      }
    }
    for (size_t axis = 0; outline_.may_resize && axis < axes_; ++axis) {
      parameters += fmt::format("{} = {{ {} }}\n", resized_.emplace_back(fmt::format("LOCAL_SIZE_{}", "XYZ"[axis])),
                                workgroup_values(axis, static_cast<int64_t>(outline_.shader.workgroup.at(axis))));
    }
    return "\n# Add the values to try.\n[params]\n" + parameters +
           (constants.empty() ? "" : "\n[constants]\n" + constants);
  }

  const Outline& outline_;
  size_t axes_ = 1;
  std::vector<std::string> sizes_;
  std::string sources_;
  std::string results_;
  size_t source_count_ = 0;
  size_t result_count_ = 0;
  std::vector<std::string> in_place_;
  std::vector<std::string> cleared_;
  std::vector<std::string> resized_;
};

}  // namespace

std::string starter_manifest(const Outline& outline, const ShaderRequest& request, const std::string& name,
                             const std::string& shader_path) {
  return StarterWriter(outline).write(request, name, shader_path);
}

}  // namespace vkb
