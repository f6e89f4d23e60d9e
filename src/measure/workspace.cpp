#include "measure/workspace.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "measure/judge.h"
#include "measure/streams.h"

namespace vkb {
namespace {

constexpr uint64_t kMaxCopies = 256;
// Copies that are meant to be warm must all fit the cache of a small GPU.
constexpr uint64_t kWarmCopyBytes = 4 << 20;
constexpr uint64_t kMaxWarmCopies = 128;

void poison(gpu::Commands& commands, const GuardedBuffer& buffer) {
  commands.fill(buffer.data(), buffer.poison_word);
  commands.fill(buffer.guard(), buffer.guard_word);
}

}  // namespace

std::map<std::string, std::string> working_copies(const Plan& plan) {
  std::map<std::string, std::string> copies;
  if (!plan.in_place.empty()) copies[plan.in_place] = "dst";
  for (const std::string& source : plan.overwritten) copies[source] = "its copy of " + source;
  return copies;
}

BoundPlan::BoundPlan(gpu::Commands& commands, const Plan& plan, const std::vector<gpu::Pipeline>& pipelines,
                     const BufferSet& buffers)
    : commands_(commands), plan_(plan) {
  const auto copies = working_copies(plan);
  for (size_t i = 0; i < plan.passes.size(); ++i) {
    std::vector<gpu::Buffer> bound;
    for (const std::string& name : plan.passes[i].bindings) {
      bound.push_back(buffers.at(copies.contains(name) ? copies.at(name) : name).whole);
    }
    passes_.push_back(commands.bind(pipelines[i], bound));
  }
}

void BoundPlan::run() const {
  for (size_t i = 0; i < passes_.size(); ++i) {
    commands_.dispatch(passes_[i], plan_.passes[i].push, plan_.passes[i].groups);
    commands_.compute_barrier();
  }
}

Workspace::Workspace(gpu::Device& device, Pipelines& pipelines, Signature signature, Tensors sources)
    : device_(device), pipelines_(pipelines), signature_(std::move(signature)), sources_(std::move(sources)) {
  for (const auto& [name, layout] : named_layouts(signature_)) {
    const gpu::Buffer memory = device_.allocate(layout.buffer_bytes() + GuardedBuffer::kGuardBytes);
    GuardedBuffer buffer = guarded(memory, layout.buffer_bytes(), tensors_.size());
    if (layout.type == &kF16) {
      buffer.guard_word = in_halves(buffer.guard_word);
      buffer.poison_word = in_halves(buffer.poison_word);
    }
    tensors_[name] = buffer;
  }
  restore_inputs();
}

GuardedBuffer Workspace::guarded(const gpu::Buffer& memory, uint64_t data_bytes, size_t number) const {
  const uint64_t limit = device_.info().property("max_buffer_bytes") / 4 * 4;
  return {memory.slice(0, std::min(data_bytes + GuardedBuffer::kGuardBytes, limit)), data_bytes, guard_word(number),
          kPoison};
}

void Workspace::restore_inputs() {
  copies_.clear();
  device_.execute([&](gpu::Commands& commands) {
    for (const auto& [name, buffer] : tensors_) poison(commands, buffer);
  });
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Layout& layout = signature_.sources[i];
    const GuardedBuffer& buffer = tensors_.at(fmt::format("src{}", i));
    const Storage strided = layout.is_dense() ? Storage() : scatter_rows(layout, sources_[i], buffer.poison_word);
    const Storage& bytes = layout.is_dense() ? sources_[i] : strided;
    device_.upload(bytes.as<std::byte>(), buffer.whole);
  }
}

Workspace::Setup Workspace::set_up(const Plan& plan) {
  Setup setup{plan, {}, tensors_};
  for (const Pass& pass : plan.passes) setup.pipelines.push_back(pipelines_.get(pass.program));
  auto sizes = plan.scratch;
  for (const std::string& source : plan.overwritten)
    sizes[working_copies(plan).at(source)] = tensors_.at(source).data_bytes;
  for (const auto& [name, bytes] : sizes) {
    gpu::Buffer& memory = scratch_[name];
    if (memory.size < bytes + GuardedBuffer::kGuardBytes) {
      memory = {};
      memory = device_.allocate(bytes + GuardedBuffer::kGuardBytes);
    }
    setup.buffers.emplace(name, guarded(memory, bytes, setup.buffers.size()));
  }
  return setup;
}

Workspace::Setup Workspace::starting_at(uint32_t word, Setup setup) const {
  for (auto& [name, buffer] : setup.buffers) {
    // In place, the output starts as its source.
    const bool is_filled = name == "dst" ? setup.plan.in_place.empty() : !tensors_.contains(name);
    if (is_filled && word != kPoison) buffer.poison_word = word;
  }
  return setup;
}

BoundPlan Workspace::bind(gpu::Commands& commands, const Setup& setup, const BufferSet& buffers) const {
  return {commands, setup.plan, setup.pipelines, buffers};
}

void Workspace::reset(gpu::Commands& commands, const Plan& plan, const BufferSet& buffers) const {
  commands.full_barrier();
  for (const auto& [name, buffer] : buffers) {
    if (!tensors_.contains(name)) poison(commands, buffer);
  }
  commands.full_barrier();
  for (const std::string& name : plan.zeroed) commands.fill(buffers.at(name).data(), 0);
  reset_output(commands, plan, buffers);
}

void Workspace::reset_output(gpu::Commands& commands, const Plan& plan, const BufferSet& buffers) {
  commands.full_barrier();
  poison(commands, buffers.at("dst"));
  commands.full_barrier();
  for (const auto& [source, copy] : working_copies(plan))
    commands.copy(buffers.at(source).data(), buffers.at(copy).data());
  commands.full_barrier();
}

BufferSet Workspace::with_zero_inputs(BufferSet buffers) {
  if (!zeros_.state) {
    uint64_t largest = 0;
    for (const auto& [name, tensor] : tensors_) largest = std::max(largest, name == "dst" ? 0 : tensor.whole.size);
    zeros_ = device_.allocate(largest);
  }
  device_.execute([&](gpu::Commands& commands) { commands.fill(zeros_, 0); });
  for (const auto& [name, tensor] : tensors_) {
    if (name != "dst") buffers[name].whole = zeros_.slice(0, tensor.whole.size);
  }
  return buffers;
}

Storage Workspace::read_output() {
  Storage output(tensors_.at("dst").data_bytes);
  device_.download(tensors_.at("dst").data(), output.as<std::byte>());
  return output;
}

std::vector<BufferSet> Workspace::replicate(const BufferSet& originals, uint64_t count) {
  std::vector<BufferSet> sets(count, originals);
  if (count == 1 || originals.empty()) return sets;
  for (const auto& [name, original] : originals) {
    constexpr uint64_t largest_alignment = 256;
    const uint64_t stride = (original.whole.size / largest_alignment + 1) * largest_alignment;
    const gpu::Buffer memory = device_.allocate(stride * (count - 1));
    for (size_t i = 1; i < count; ++i) sets[i][name].whole = memory.slice((i - 1) * stride, original.whole.size);
  }
  device_.execute([&](gpu::Commands& commands) {
    for (size_t i = 1; i < count; ++i) {
      for (const auto& [name, original] : originals) commands.copy(original.whole, sets[i][name].whole);
    }
  });
  return sets;
}

std::vector<BufferSet> Workspace::rotation(const Setup& setup, CacheMode cache) {
  const auto count_within = [](uint64_t limit, const BufferSet& buffers, uint64_t most) {
    uint64_t bytes = 0;
    for (const auto& [name, buffer] : buffers) bytes += buffer.data_bytes;
    return bytes == 0 ? 1 : std::clamp<uint64_t>(limit / bytes, 1, most);
  };
  const bool cold = cache == CacheMode::Cold;
  if (cold && copies_.empty()) {
    copies_ = replicate(tensors_, count_within(beyond_cache_bytes(device_.info()), tensors_, kMaxCopies));
  }
  BufferSet changed;
  for (const auto& [source, copy] : working_copies(setup.plan)) {
    if (!cold || !tensors_.contains(copy)) changed[copy] = setup.buffers.at(copy);
  }
  std::vector<BufferSet> sets =
      replicate(changed, cold ? copies_.size() : count_within(kWarmCopyBytes, changed, kMaxWarmCopies));
  for (size_t i = 0; i < sets.size(); ++i) {
    if (cold) sets[i].insert(copies_[i].begin(), copies_[i].end());
    sets[i].insert(setup.buffers.begin(), setup.buffers.end());
  }
  return sets;
}

}  // namespace vkb
