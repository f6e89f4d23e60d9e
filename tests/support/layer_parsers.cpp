// The layer's readers: of an engine's pipelines and push constants, and of the rules for them.
#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "layer/recogniser.h"
#include "layer/settings.h"
#include "parsers.h"

namespace vkb::layer {

void say(const std::string& /*line*/) {}

}  // namespace vkb::layer

namespace vkb::test {
namespace {

// After a line with the pipeline's name. Its SPIR-V follows.
struct Launch {
  uint32_t push_words = 0;
  uint32_t is_converted = 0;
  std::array<uint32_t, 3> groups{};
  std::array<uint32_t, VKBENCH_MAX_BINDINGS> buffer_bytes{};
  std::array<uint32_t, 16> constants{};
  decltype(layer::Dispatch::push) push{};
};

std::shared_ptr<layer::Shader> pipeline_of(const Launch& launch, std::string_view code) {
  std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
  std::ranges::copy(code.substr(0, words.size() * sizeof(uint32_t)), reinterpret_cast<char*>(words.data()));
  std::vector<VkSpecializationMapEntry> entries;
  for (uint32_t id = 0; id < launch.constants.size(); ++id) entries.push_back({id, 4 * id, 4});
  const VkSpecializationInfo constants{static_cast<uint32_t>(entries.size()), entries.data(), sizeof launch.constants,
                                       launch.constants.data()};
  VkShaderModuleCreateInfo module{};
  module.codeSize = words.size() * sizeof(uint32_t);
  module.pCode = words.data();
  const VkPipelineShaderStageCreateInfo stage{{},     nullptr,   0, VK_SHADER_STAGE_COMPUTE_BIT, VK_NULL_HANDLE,
                                              "main", &constants};
  const VkComputePipelineCreateInfo pipeline{{}, nullptr, 0, stage, VK_NULL_HANDLE, VK_NULL_HANDLE, 0};
  layer::Objects objects;
  objects.add_module(VK_NULL_HANDLE, module);
  objects.push_bytes[VK_NULL_HANDLE] = 4 * launch.push_words;
  objects.add_pipeline(VK_NULL_HANDLE, pipeline);
  return objects.shaders.at(VK_NULL_HANDLE);
}

void recognise(const layer::Rules& rules, std::string_view bytes) {
  const size_t name_end = bytes.substr(0, 100).find('\n');
  if (name_end == std::string::npos || bytes.size() - name_end <= sizeof(Launch)) throw input_error("it is cut off");
  Launch launch;
  std::memcpy(&launch, &bytes[name_end + 1], sizeof launch);
  layer::Dispatch dispatch;
  dispatch.shader = pipeline_of(launch, bytes.substr(name_end + 1 + sizeof launch));
  dispatch.shader->name = bytes.substr(0, name_end);
  dispatch.push = launch.push;
  dispatch.groups = launch.groups;
  for (uint32_t i = 0; i < std::min<uint32_t>(dispatch.shader->binding_count, VKBENCH_MAX_BINDINGS); ++i)
    dispatch.ranges.push_back({VK_NULL_HANDLE, uint64_t{i} << 32, launch.buffer_bytes.at(i)});
  const layer::CommandPool::Conversion conversion{{}, {VK_NULL_HANDLE, uint64_t{1} << 32, 0}};
  layer::Recogniser recogniser(rules, {"", "", nullptr, 0});
  const auto site = recogniser.recognise(dispatch, launch.is_converted != 0 ? &conversion : nullptr);
  if (!dispatch.shader->recognition->rule) throw input_error("{}", site->problem);
  const auto is_bound = [&](const auto& place) { return !place || place->binding < dispatch.ranges.size(); };
  if (site->is_op() && (site->result_bytes == 0 || !std::ranges::all_of(site->sources, is_bound)))
    throw std::logic_error("not true: an op has a result, and its sources are bound");
}

const layer::Rules& built_in_rules() {
  static const layer::Rules rules = layer::read_rules("");
  return rules;
}

// With every number at 1, for each rule that takes this name.
void add_dispatches(const std::string& name, std::vector<std::string>& samples) {
  for (const layer::ShaderRule& rule : built_in_rules().shaders) {
    std::smatch parts;
    // The rules of products match the experts' names too, and take "id" for the start of a type.
    if (!std::regex_match(name, parts, rule.name) || parts.str(1).starts_with("id") || parts.str(1) == "quant")
      continue;
    Launch launch{static_cast<uint32_t>(rule.push.size()), 0, {1, 1, 1}};
    launch.buffer_bytes.fill(4);
    launch.constants.fill(1);
    launch.push.fill(1);
    constexpr uint32_t decorate = 4 << 16 | 71;
    constexpr uint32_t binding = 33;
    const std::array<uint32_t, 9> code{
        0, 0, 0, 0, 0, decorate, 1, binding, static_cast<uint32_t>(rule.bindings.size() - 1)};
    samples.push_back(name + "\n" + std::string(reinterpret_cast<const char*>(&launch), sizeof launch) +
                      std::string(reinterpret_cast<const char*>(code.data()), sizeof code));
  }
}

const std::vector<std::string>& sample_dispatches() {
  static const std::vector<std::string> samples = [] {
    std::vector<std::string> all;
    for (const char* name :
         {"contig_cpy_f32_f16", "quantize_q8_1_x4", "split_k_reduce", "mul_mat_vec_f32_f32_f32",
          "mul_mat_vec_id_f32_f32", "matmul_f32_f32_s", "matmul_id_f32_f32_s", "matmul_quant_f16_1", "soft_max_f32",
          "sum_rows_f32", "rwkv_wkv6_f32", "gated_linear_attn_f32", "gated_delta_net_f32_d64", "fa_split_k_reduce",
          "flash_attn_f32_f16", "add_f32_f32_f32", "rms_norm_mul_f32", "swiglu_f32", "rope_norm_f32"})
      add_dispatches(name, all);
    return all;
  }();
  return samples;
}

void read_dispatch(std::string_view bytes) { recognise(built_in_rules(), bytes); }

void read_engine_rules(std::string_view text) {
  layer::Rules rules;
  rules.add(text, "rules");
  for (const std::string& dispatch : sample_dispatches()) {
    try {
      recognise(rules, dispatch);
    } catch (const Error&) {
      continue;
    }
  }
}

// The types and one rule, since short inputs fuzz faster.
std::string sample_rules(const std::string& shader) {
  const std::string all(layer::engine_files().at("configs/engines/ggml.toml"));
  const size_t start = all.find("[shader." + shader + "]");
  return "[types]\nf32 = [0, 1, 4]\n" + all.substr(start, all.find("\n\n", start) - start);
}

}  // namespace

std::vector<Parser> layer_parsers() {
  return {{"dispatches", read_dispatch, sample_dispatches()},
          {"engine_rules",
           read_engine_rules,
           {sample_rules("to_half"), sample_rules("expert_vector"), sample_rules("sum_rows")}}};
}

}  // namespace vkb::test
