#include "measure/streams.h"

#include <algorithm>
#include <bit>

namespace vkb {
namespace {

constexpr uint64_t kVectorBytes = 16;
constexpr uint64_t kVectorsPerGroup = 1024;

void stream(gpu::Commands& commands, const gpu::Pipeline& pipeline, const gpu::Buffer& from, const gpu::Buffer& to) {
  const auto vectors = static_cast<uint32_t>(from.size / kVectorBytes);
  const auto groups = static_cast<uint32_t>((vectors + kVectorsPerGroup - 1) / kVectorsPerGroup);
  constexpr uint32_t width = 1024;
  commands.dispatch(commands.bind(pipeline, std::array{from, to}), std::array{vectors},
                    {width, (groups + width - 1) / width, 1});
}

}  // namespace

uint64_t beyond_cache_bytes(const DeviceInfo& device) {
  // An integrated GPU has smaller caches, and its memory is the machine's.
  const int64_t wanted = int64_t{device.is_cpu() ? 64 : device.type == "integrated" ? 256 : 1024} << 20;
  return std::bit_floor(static_cast<uint64_t>(std::min(wanted, device.property("memory_bytes") / 8)));
}

// In pieces, where one binding cannot span it.
std::vector<gpu::Buffer> Streams::allocate_stream(uint64_t bytes) {
  const uint64_t piece =
      std::min(bytes, std::bit_floor(static_cast<uint64_t>(device_.info().property("max_buffer_bytes"))));
  std::vector<gpu::Buffer> pieces(bytes / piece);
  for (gpu::Buffer& buffer : pieces) buffer = device_.allocate(piece);
  device_.execute([&](gpu::Commands& commands) {
    for (const gpu::Buffer& buffer : pieces) commands.fill(buffer, 0x3F9E0651);
  });
  return pieces;
}

void Streams::prepare_flush() {
  if (!flush_buffers_.empty()) return;
  read_ = pipelines_.harness("stream", 2);
  flush_buffers_ = allocate_stream(beyond_cache_bytes(device_.info()));
}

void Streams::flush_caches(gpu::Commands& commands) const {
  for (const gpu::Buffer& buffer : flush_buffers_) stream(commands, read_, buffer, buffer);
}

double Streams::best_seconds(const std::function<void(gpu::Commands&)>& work) {
  double best_us = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const auto times = device_.execute([&](gpu::Commands& commands) {
      commands.timed([&] {
        work(commands);
        commands.compute_barrier();
      });
    });
    best_us = std::min(best_us, times.front().value_or(best_us));
  }
  return best_us * 1e-6;
}

double Streams::arithmetic_rate(const gpu::Pipeline& pipeline, double flops_per_group_round) {
  const gpu::Buffer sink = device_.allocate(1 << 16);
  constexpr uint32_t rounds = 256;
  // Grows until launching and the last, partial wave of workgroups no longer count.
  for (uint32_t groups = 16;; groups *= 4) {
    const double seconds = best_seconds([&](gpu::Commands& commands) {
      commands.dispatch(commands.bind(pipeline, std::array{sink}), std::array{rounds, std::bit_cast<uint32_t>(0.5F)},
                        {groups, 1, 1});
    });
    if (seconds > 2e-3 || groups >= 16384) return flops_per_group_round * groups * rounds / seconds;
  }
}

Ceilings Streams::measure_ceilings() {
  const uint64_t bytes = beyond_cache_bytes(device_.info());
  const auto from = allocate_stream(bytes);
  const auto to = allocate_stream(bytes);
  const auto stream_seconds = [&](const gpu::Pipeline& pipeline) {
    return best_seconds([&](gpu::Commands& commands) {
      for (size_t i = 0; i < from.size(); ++i) stream(commands, pipeline, from[i], to[i]);
    });
  };
  Ceilings ceilings;
  ceilings.read_bytes_per_s = static_cast<double>(bytes) / stream_seconds(pipelines_.harness("stream", 2));
  ceilings.copy_bytes_per_s =
      2 * static_cast<double>(bytes) / stream_seconds(pipelines_.harness("stream", 2, {{"COPY", "1"}}));
  ceilings.fp32_flops = arithmetic_rate(pipelines_.harness("fma_rate", 1), 128 * 64 * 2);
  const IntList& shape = device_.info().coopmat_f32;
  // A CPU emulates them, and lavapipe crashes on them at most subgroup sizes.
  if (shape.empty() || device_.info().is_cpu()) return ceilings;
  const std::map<std::string, std::string> defines{
      {"MAT_M", std::to_string(shape[0])},
      {"MAT_N", std::to_string(shape[1])},
      {"MAT_K", std::to_string(shape[2])},
      {"SUBGROUP", std::to_string(device_.info().property("subgroup_size"))}};
  if (const auto matrices = pipelines_.harness("matrix_rate", 1, defines, true)) {
    ceilings.matrix_flops = arithmetic_rate(matrices, static_cast<double>(shape[0] * shape[1] * shape[2] * 2 * 8 * 4));
  }
  return ceilings;
}

}  // namespace vkb
