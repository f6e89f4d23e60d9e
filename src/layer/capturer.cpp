#include "layer/capturer.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "base/json.h"
#include "runtime/matching.h"

namespace vkb::layer {
namespace {

constexpr uint64_t kMostCapturedBytes = uint64_t{1} << 30;

uint64_t total_bytes(const Dispatch& dispatch) {
  uint64_t bytes = 0;
  for (const Range& range : dispatch.ranges) bytes += range.size;
  return bytes;
}

std::string obstacle(const Recording& recording) {
  const Dispatch& dispatch = recording.bound;
  if (!dispatch.shader->has_one_set || dispatch.shader->binding_count >= VKBENCH_MAX_BINDINGS)
    return "only one descriptor set of up to 32 bindings is followed";
  if (dispatch.shader->spirv->empty()) return "the program gave Vulkan no SPIR-V for it";
  if (dispatch.groups[0] == 0) return "it is indirect, or starts at another workgroup than the first";
  if (total_bytes(dispatch) == 0) return "it has no storage buffer";
  if (total_bytes(dispatch) > kMostCapturedBytes) return "its buffers hold more than 1 GiB";
  return "";
}

void save_bytes(const std::string& path, std::span<const char> bytes) {
  if (!(std::ofstream(std::filesystem::path(path), std::ios::binary).write(bytes.data(), std::ssize(bytes))
        << std::flush))
    throw std::runtime_error("cannot write " + path);
}

}  // namespace

void Capturer::dispatch(Recording& recording, const std::shared_ptr<Site>& site, const std::function<void()>& engine) {
  const Dispatch& dispatch = recording.bound;
  names_.insert(site->shader->name);
  const bool matches = (site->shader->name + " " + site->case_text).find(settings_.match) != std::string::npos;
  if (!matches || is_saved_ || !pending_.expired() || matches_++ < settings_.skip) return engine();
  if (const std::string problem = obstacle(recording); !problem.empty()) {
    problem_ = fmt::format("{} cannot be captured: {}", site->shader->name, problem);
    return engine();
  }

  const auto copies = std::make_shared<Buffer>(gpu_, 2 * total_bytes(dispatch), Buffer::Place::Host);
  recording.keep(copies);
  pending_ = copies;
  uint64_t at = 0;
  const auto copy_all = [&] {
    // The program's own barriers may name single buffers and other stages.
    vkbench_barrier(&gpu_.launcher.vk, recording.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                    VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT);
    for (const Range& range : dispatch.ranges) {
      if (range.size > 0) gpu_.copy(recording.commands, range, copies->whole().part(at, range.size));
      at += range.size;
    }
    vkbench_barrier(&gpu_.launcher.vk, recording.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                    VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT);
  };
  copy_all();
  engine();
  copy_all();
  recording.when_done([this, dispatch, &copies = *copies](std::span<const double> /*times*/) {
    if (!std::exchange(is_saved_, true)) save(dispatch, copies);
  });
}

void Capturer::save(const Dispatch& dispatch, const Buffer& copies) const {
  const Shader& shader = *dispatch.shader;
  save_bytes(path_ + ".spv",
             {reinterpret_cast<const char*>(shader.spirv->data()), shader.spirv->size() * sizeof(uint32_t)});
  save_bytes(path_ + ".buffers", copies.view<char>(0, copies.whole().size));
  Json bindings = Json::array();
  for (const Range& range : dispatch.ranges) {
    const auto first = std::ranges::find_if(
        dispatch.ranges, [&](const Range& other) { return other.starts_with(range) && other.size == range.size; });
    bindings.push_back({{"bytes", range.size}, {"same_as", first - dispatch.ranges.begin()}});
  }
  const size_t push_words = std::min(shader.push_bytes / sizeof(uint32_t), dispatch.push.size());
  write_report(
      path_, gpu_.described(),
      {{"captured",
        {{"name", shader.name},
         {"entry", shader.entry},
         {"constant_ids", shader.constant_ids},
         {"constants", shader.constant_values},
         {"subgroup_size", shader.subgroup_size},
         {"robust", !shader.waives_robustness && vkbench_property_of(&gpu_.described(), "robust_buffers") != 0},
         {"push", std::vector(dispatch.push.begin(), dispatch.push.begin() + static_cast<ptrdiff_t>(push_words))},
         {"groups", dispatch.groups},
         {"bindings", std::move(bindings)}}}});
}

void Capturer::report(bool /*is_last*/) {
  if (!is_saved_)
    write_report(path_, gpu_.described(), {{"names", names_}, {"matches", matches_}, {"problem", problem_}});
}

}  // namespace vkb::layer
