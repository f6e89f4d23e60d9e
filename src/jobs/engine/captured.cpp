#include "jobs/engine/captured.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "base/files.h"
#include "base/json.h"
#include "base/npy.h"
#include "ops/description.h"
#include "plan/reflect.h"

namespace vkb {
namespace {

constexpr size_t kMostCapturedSources = 16;

struct CapturedBuffer {
  std::string before;
  std::string after;
  uint32_t binding = 0;  // The first that has it.
  bool is_writable = false;
  bool is_write_only = false;
  Reflection::Number number = {};  // Floats, if any view of it holds some.
};

bool is_finite(const std::string& bytes, const Type& type) {
  for (size_t i = 0; i < bytes.size() / type.block_bytes; ++i) {
    if (!std::isfinite(Element::at(type, std::as_bytes(std::span(bytes)), i).real())) return false;
  }
  return true;
}

class ManifestWriter {
 public:
  ManifestWriter(std::filesystem::path report, bool can_be_robust)
      : dispatch_(Json::parse(read_file(report)).at("captured")), can_be_robust_(can_be_robust) {
    made_.shader = dispatch_.at("name");
    for (const unsigned char letter : made_.shader)
      name_ += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '_';
    const std::string& spirv = made_.files["shader.spv"] = read_file(report.replace_extension(".spv"));
    program_.spirv.resize(spirv.size() / sizeof(uint32_t));
    std::memcpy(program_.spirv.data(), spirv.data(), spirv.size());
    program_.entry = dispatch_.at("entry");
    for (size_t i = 0; i < dispatch_.at("constants").size(); ++i)
      program_.constants[dispatch_.at("constant_ids")[i]] = dispatch_.at("constants")[i];
    reflection_ = reflect(program_);
    read_buffers(read_file(report.replace_extension(".buffers"), UINT64_MAX));
  }

  Captured write() && {
    const size_t result = find_result();
    const Type& result_type = *find_type(buffers_[result].number.name());
    const auto add_tensor = [&](const std::string& file, const std::string& bytes, const Type& type) {
      const int64_t count = std::ssize(bytes) / type.block_bytes;
      made_.files["sample/" + file] =
          npy_bytes({std::string(type.npy_dtype), {count}, bytes.substr(0, count * type.block_bytes)});
      return fmt::format(R"({{ type = "{}", ne = ["{}"] }})", type.name, count);
    };
    std::string sources;
    std::vector<std::string> overwritten;
    for (size_t i = 0; i < buffers_.size(); ++i) {
      sources += fmt::format("  {},\n", add_tensor(fmt::format("src{}.npy", i), buffers_[i].before,
                                                   i == result ? result_type : *find_type("u32")));
      if (i != result && buffers_[i].is_write_only) overwritten.push_back(fmt::format("src{}", i));
    }
    std::string op = "CAPTURED_" + name_;
    for (char& letter : op) letter = static_cast<char>(std::toupper(letter));
    made_.files["sample/case.txt"] = op + "()\n";
    made_.manifest = "kernel.toml";
    made_.files[made_.manifest] = fmt::format(
        R"(# One dispatch of a program. A variant has to give the result that was captured, on the inputs that were captured.
schema = 1
name = "captured_{}"
in_place = "src{}"
overwrites = {}

[op]
name = "{}"
keys = {{}}
# Each holds a buffer's bytes, whatever the shader takes them for.
sources = [
{}]
dst = {}
reference = {{ folders = ["sample"] }}
)",
        name_, result, overwritten, op, sources, add_tensor("dst.npy", buffers_[result].after, result_type));
    made_.files[made_.manifest] += constants_text();
    made_.files[made_.manifest] += pass_text(result);
    return std::move(made_);
  }

 private:
  Error refusal(const std::string& cause) const {
    return check_error("{} cannot be captured: {}", made_.shader, cause);
  }

  void read_buffers(const std::string& bytes) {
    size_t at = 0;
    for (const Json& binding : dispatch_.at("bindings")) {
      const size_t size = binding.at("bytes");
      const auto index = static_cast<uint32_t>(bound_.size());
      if (size == 0) {
        bound_.emplace_back();
      } else if (binding.at("same_as") != index) {
        bound_.push_back(bound_.at(binding.at("same_as")));
      } else {
        bound_.emplace_back(buffers_.size());
        const std::string padding(-size % sizeof(float), '\0');
        buffers_.push_back(
            {bytes.substr(at, size) + padding, bytes.substr(bytes.size() / 2 + at, size) + padding, index});
      }
      at += size;
    }
    if (buffers_.size() > kMostCapturedSources)
      throw refusal(fmt::format("it has more than {} buffers", kMostCapturedSources));
    for (const Reflection::Resource& resource : reflection_.resources) {
      if (resource.descriptor != kStorageBuffer || resource.binding >= bound_.size() || !bound_[resource.binding])
        throw refusal(fmt::format("binding {} is no storage buffer, and only those are copied", resource.binding));
      if (!resource.writable) continue;
      CapturedBuffer& buffer = buffers_[*bound_[resource.binding]];
      buffer.is_writable = true;
      buffer.is_write_only = buffer.is_write_only || !resource.readable;
      if (std::pair(resource.number.is_float, resource.number.bytes) >
          std::pair(buffer.number.is_float, buffer.number.bytes))
        buffer.number = resource.number;
    }
  }

  size_t find_result() const {
    const auto is_result = [](const CapturedBuffer& buffer) {
      return buffer.is_writable && buffer.before != buffer.after;
    };
    const auto found = std::ranges::find_if(buffers_, is_result);
    if (found == buffers_.end())
      throw refusal("it changed no buffer, so any shader would pass; --skip chooses another call");
    if (std::ranges::count_if(buffers_, is_result) > 1)
      throw refusal("it changed several buffers, and a manifest has one in place");
    const Type* type = find_type(found->number.name());
    if (!type) throw refusal(fmt::format("its result, binding {}, holds no numbers", found->binding));
    if (!is_finite(found->after, *type))
      throw refusal("its result holds a NaN or an infinity; --skip chooses another call");
    return found - buffers_.begin();
  }

  bool is_width(uint32_t id) const {
    Program changed = program_;
    ++changed.constants.at(id);
    return reflect(changed).workgroup[0] == reflection_.workgroup[0] + 1;
  }

  std::string constants_text() {
    std::string parameters;
    std::string floats;
    for (const auto& [id, bits] : program_.constants) {
      if (reflection_.wide_spec_ids.contains(id)) throw refusal(fmt::format("its constant {} is not of 32 bits", id));
      if (!reflection_.spec_ids.contains(id)) continue;
      if (reflection_.float_spec_ids.contains(id)) {
        floats +=
            fmt::format("CONSTANT_{0} = {{ value = \"{1:.9e}\", spec_id = {0} }}\n", id, std::bit_cast<float>(bits));
      } else if (!has_width_ && is_width(id)) {
        has_width_ = true;
        parameters += fmt::format(
            "WG = {{ values = [{0}], default = {1}, spec_id = {2} }}\n"
            "# Whether wider workgroups are fewer. Where that is wrong for this shader, the variant fails.\n"
            "FEWER = {{ values = [0, 1], default = 0, when = \"WG != {1}\" }}\n",
            fmt::join(std::set<uint32_t>{32, 64, 128, 256, 512, bits}, ", "), bits, id);
      } else {
        parameters +=
            fmt::format("CONSTANT_{0} = {{ values = [{1}], spec_id = {0} }}\n", id, static_cast<int32_t>(bits));
      }
    }
    return (parameters.empty() ? ""
                               : "\n# Add the values to try, and make `groups` follow them.\n[params]\n" + parameters) +
           (floats.empty() ? "" : "\n[constants]\n" + floats);
  }

  std::string pass_text(size_t result) const {
    std::vector<std::string> names;
    for (const std::optional<size_t>& buffer : bound_)
      names.push_back(buffer.value_or(result) == result ? "dst" : fmt::format("src{}", *buffer));
    std::string push;
    for (size_t i = 0; i < reflection_.push_bytes / sizeof(uint32_t); ++i)
      push += fmt::format("  {{ u32 = \"{}\" }},\n",
                          i < dispatch_.at("push").size() ? dispatch_.at("push")[i].get<uint32_t>() : 0);
    std::vector<std::string> groups;
    for (const Json& count : dispatch_.at("groups")) groups.push_back(count.dump());
    if (has_width_)
      groups[0] = fmt::format("FEWER ? ceil_div({0} * {1}, WG) : {0}", groups[0], reflection_.workgroup[0]);
    return fmt::format(
        "\n[[pass]]\nshader = \"shader.spv\"\nentry = {}\nbind = {}\n{}groups = {}\nsubgroup_size = \"{}\"\nrobust = "
        "{}\n",
        to_json_text(program_.entry), names, push.empty() ? "" : "push = [\n" + push + "]\n", groups,
        dispatch_.at("subgroup_size").dump(), dispatch_.at("robust").get<bool>() && can_be_robust_);
  }

  Json dispatch_;
  bool can_be_robust_;
  std::string name_;
  Program program_;
  Reflection reflection_;
  std::vector<CapturedBuffer> buffers_;
  std::vector<std::optional<size_t>> bound_;  // The buffer of each binding.
  bool has_width_ = false;
  Captured made_;
};

}  // namespace

Captured read_captured(const std::filesystem::path& report, bool can_be_robust) {
  return ManifestWriter(report, can_be_robust).write();
}

}  // namespace vkb
