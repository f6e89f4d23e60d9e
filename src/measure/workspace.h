#pragma once

#include <map>
#include <string>
#include <vector>

#include "measure/pipelines.h"
#include "measure/vulkan/device.h"
#include "ops/op.h"

namespace vkb {

// A buffer as a shader sees it: the data, then poison that an overrun would change or pick up.
struct GuardedBuffer {
  static constexpr uint64_t kGuardBytes = 64 << 10;

  gpu::Buffer whole;
  uint64_t data_bytes = 0;
  uint32_t guard_word = 0;
  uint32_t poison_word = 0;

  gpu::Buffer data() const { return whole.slice(0, data_bytes); }
  gpu::Buffer guard() const { return whole.slice(data_bytes, whole.size - data_bytes); }
};

using BufferSet = std::map<std::string, GuardedBuffer>;

// For each source that the plan changes, the buffer that it gets instead, which starts as a copy.
std::map<std::string, std::string> working_copies(const Plan& plan);

// A plan's pipelines bound to one set of buffers, within one submission.
class BoundPlan {
 public:
  using ImageOf = std::function<gpu::Image(const std::string& name, const GuardedBuffer& buffer)>;

  // `image_of` gives null for what is no image.
  BoundPlan(gpu::Commands& commands, const Plan& plan, const std::vector<gpu::Pipeline>& pipelines,
            const BufferSet& buffers, const ImageOf& image_of);
  // From the buffers to the buffers: an image only stands for one while the passes run.
  void run() const;
  void load_images() const;
  // What is timed: every pass, with what it clears and a barrier.
  void dispatch() const;
  void dispatch(size_t pass) const;

 private:
  struct BoundPass {
    gpu::Commands::Bound bound;
    std::vector<gpu::Operand> cleared;
  };

  gpu::Commands& commands_;
  const Plan& plan_;
  std::vector<BoundPass> passes_;
  std::map<std::string, gpu::Operand> images_;
};

// One case's tensors on the device.
class Workspace {
 public:
  Workspace(gpu::Device& device, Pipelines& pipelines, Signature signature, Tensors sources);

  const Signature& signature() const { return signature_; }
  const BufferSet& tensors() const { return tensors_; }
  void restore_inputs();

  // What a plan needs to run: its pipelines, and the tensors with its scratch buffers.
  struct Setup {
    const Plan& plan;
    std::vector<gpu::Pipeline> pipelines;
    BufferSet buffers;
  };
  Setup set_up(const Plan& plan);
  // With this word in place of the poison of the output and the scratch buffers.
  Setup starting_at(uint32_t word, Setup setup) const;
  BoundPlan bind(gpu::Commands& commands, const Setup& setup, const BufferSet& buffers);

  // Poisons the output and the scratch buffers, but for those that start zeroed. Restores the working copies.
  void reset(gpu::Commands& commands, const Plan& plan, const BufferSet& buffers) const;
  void reset_output(gpu::Commands& commands, const Plan& plan, const BufferSet& buffers) const;
  BufferSet with_zero_inputs(BufferSet buffers);
  Storage read_output(size_t result = 0);

  // The sets of buffers that timed runs take in turn: when cold, copies of every tensor, and always copies of what a
  // run changes. They share the setup's scratch, as an engine's layers would.
  std::vector<BufferSet> rotation(const Setup& setup, CacheMode cache);

 private:
  // How a plan binds one buffer as an image.
  struct ImageUse {
    std::vector<vkbench_form> forms;
    std::array<uint32_t, 3> extent{};

    bool operator==(const ImageUse&) const = default;
  };

  static std::map<std::string, ImageUse> image_uses(const Plan& plan);
  bool is_result(const std::string& name) const { return name.starts_with("dst") && tensors_.contains(name); }
  std::vector<BufferSet> replicate(const BufferSet& originals, uint64_t count);
  GuardedBuffer guarded(const gpu::Buffer& memory, uint64_t data_bytes, size_t number) const;

  gpu::Device& device_;
  Pipelines& pipelines_;
  Signature signature_;
  Tensors sources_;
  BufferSet tensors_;
  std::map<std::string, gpu::Buffer> scratch_;
  std::vector<BufferSet> copies_;
  gpu::Buffer zeros_;
  std::map<std::string, ImageUse> image_uses_;  // Of the plan that was set up last.
  // By name, and by the buffer's copy: each has an image of its own, so that a cold one is cold.
  std::map<std::tuple<std::string, const void*, uint64_t>, gpu::Image> images_;
};

}  // namespace vkb
