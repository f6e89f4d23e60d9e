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
  std::map<std::string, std::string> copies = plan.updated;
  if (!plan.in_place.empty()) copies[plan.in_place] = "dst";
  for (const std::string& source : plan.overwritten) copies[source] = "its copy of " + source;
  return copies;
}

BoundPlan::BoundPlan(gpu::Commands& commands, const Plan& plan, const std::vector<gpu::Pipeline>& pipelines,
                     const BufferSet& buffers, const ImageOf& image_of)
    : commands_(commands), plan_(plan) {
  const auto copies = working_copies(plan);
  for (size_t i = 0; i < plan.passes.size(); ++i) {
    std::vector<gpu::Operand> operands;
    std::vector<gpu::Operand> cleared;
    for (const std::string& given : plan.passes[i].bindings) {
      const vkbench_form form = plan.passes[i].program.form(operands.size());
      gpu::Operand& operand = operands.emplace_back();
      if (given.empty()) continue;
      const std::string& name = copies.contains(given) ? copies.at(given) : given;
      const GuardedBuffer& buffer = buffers.at(name);
      const bool is_exact = plan.passes[i].program.asks_lengths && buffer.data_bytes > 0;
      operand = {is_exact ? buffer.data() : buffer.whole, image_of(name, buffer)};
      if (operand.image) images_[name] = operand;
      if (form.cleared != 0) cleared.push_back({buffers.at(name).data(), operand.image});
    }
    passes_.push_back({commands.bind(pipelines[i], plan.passes[i], operands), std::move(cleared)});
  }
}

void BoundPlan::run() const {
  load_images();
  dispatch();
  for (const auto& [name, operand] : images_) commands_.copy(operand.image, operand.buffer);
}

void BoundPlan::load_images() const {
  for (const auto& [name, operand] : images_) commands_.copy(operand.buffer, operand.image);
}

void BoundPlan::dispatch() const {
  for (size_t pass = 0; pass < passes_.size(); ++pass) dispatch(pass);
}

void BoundPlan::dispatch(size_t pass) const {
  for (const gpu::Operand& operand : passes_[pass].cleared) commands_.clear(operand);
  commands_.dispatch(passes_[pass].bound, passes_[pass].bound.words, plan_.passes[pass].groups);
  commands_.compute_barrier();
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

std::map<std::string, Workspace::ImageUse> Workspace::image_uses(const Plan& plan) {
  const auto copies = working_copies(plan);
  std::map<std::string, ImageUse> uses;
  for (const Pass& pass : plan.passes) {
    for (size_t i = 0; i < pass.program.forms.size(); ++i) {
      const vkbench_form& form = pass.program.forms[i];
      if (form.words != VKBENCH_EXTENT) continue;
      ImageUse& use = uses[copies.contains(pass.bindings[i]) ? copies.at(pass.bindings[i]) : pass.bindings[i]];
      use.forms.push_back(form);
      std::copy_n(&pass.push.at(form.first_word), use.extent.size(), use.extent.begin());
    }
  }
  return uses;
}

Workspace::Setup Workspace::set_up(const Plan& plan) {
  if (auto uses = image_uses(plan); uses != image_uses_ || images_.size() > kMaxCopies * uses.size() * 2) {
    images_.clear();
    image_uses_ = std::move(uses);
  }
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
    const auto is_its = [&](const auto& copy) { return copy.second == name; };
    const bool is_filled =
        is_result(name) ? std::ranges::none_of(working_copies(setup.plan), is_its) : !tensors_.contains(name);
    if (is_filled && word != kPoison) buffer.poison_word = word;
  }
  return setup;
}

BoundPlan Workspace::bind(gpu::Commands& commands, const Setup& setup, const BufferSet& buffers) {
  const auto image_of = [&](const std::string& name, const GuardedBuffer& buffer) -> gpu::Image {
    const auto use = image_uses_.find(name);
    if (use == image_uses_.end()) return nullptr;
    gpu::Image& image = images_[{name, buffer.whole.state.get(), buffer.whole.offset}];
    if (!image) image = device_.create_image(use->second.forms, use->second.extent);
    return image;
  };
  return {commands, setup.plan, setup.pipelines, buffers, image_of};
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

void Workspace::reset_output(gpu::Commands& commands, const Plan& plan, const BufferSet& buffers) const {
  commands.full_barrier();
  for (size_t i = 0; i < signature_.result_count(); ++i) poison(commands, buffers.at(result_name(i)));
  commands.full_barrier();
  for (const auto& [source, copy] : working_copies(plan))
    commands.copy(buffers.at(source).data(), buffers.at(copy).data());
  commands.full_barrier();
}

BufferSet Workspace::with_zero_inputs(BufferSet buffers) {
  if (!zeros_.state) {
    uint64_t largest = 0;
    for (const auto& [name, tensor] : tensors_) largest = std::max(largest, is_result(name) ? 0 : tensor.whole.size);
    zeros_ = device_.allocate(largest);
  }
  device_.execute([&](gpu::Commands& commands) { commands.fill(zeros_, 0); });
  for (const auto& [name, tensor] : tensors_) {
    if (!is_result(name)) buffers[name].whole = zeros_.slice(0, tensor.whole.size);
  }
  return buffers;
}

Storage Workspace::read_output(size_t result) {
  const GuardedBuffer& buffer = tensors_.at(result_name(result));
  Storage output(buffer.data_bytes);
  device_.download(buffer.data(), output.as<std::byte>());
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
