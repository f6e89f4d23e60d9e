#pragma once

#include <chrono>
#include <mutex>

#include "layer/recogniser.h"
#include "layer/settings.h"
#include "layer/work.h"

namespace vkb::layer {

// All that the layer keeps for one VkDevice. Its methods are to be called through `guarded`.
class Device {
 public:
  Device(PFN_vkGetInstanceProcAddr get_function, VkInstance instance, VkPhysicalDevice physical, VkDevice device,
         const VkDeviceCreateInfo& created);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() = default;

  // Destroys the layer's own objects, while their calls can still find this.
  void stop();

  // Otherwise the engine's calls go straight past the layer.
  bool has_work() const { return work_ != nullptr; }
  bool captures() const { return settings_.job == Job::Capture; }
  bool fuses() const { return settings_.job == Job::Serve && settings_.fuses; }
  bool ignores_label(const char* label) const;

  // Under the lock. After any exception the layer leaves every later dispatch alone.
  template <class Action>
  void guarded(const Action& action) noexcept {
    const std::scoped_lock lock(mutex_);
    try {
      action();
    } catch (const std::exception& error) {
      give_up(error.what());
    }
  }

  void add_pool(VkCommandPool pool, uint32_t family) {
    pools_[pool] = std::make_shared<CommandPool>(CommandPool{family});
  }
  void add_commands(VkCommandBuffer commands, VkCommandPool pool, bool is_secondary) {
    latest_ = nullptr;
    buffers_[commands] = {pool, is_secondary, nullptr};
  }
  void begin(VkCommandBuffer commands, const VkCommandBufferBeginInfo& info);
  void end(VkCommandBuffer commands);
  void free_commands(VkCommandBuffer commands);
  void reset_pool(VkCommandPool pool, bool destroys);
  // Null outside a recording.
  Recording* recording_of(VkCommandBuffer commands);
  void execute(VkCommandBuffer primary, VkCommandBuffer secondary);

  // `groups` is zero where the layer cannot see them. It calls `engine` unless the dispatch is replaced.
  void dispatch(VkCommandBuffer commands, const std::array<uint32_t, 3>& groups, const std::function<void()>& engine);
  // A null target may be any buffer.
  void before_transfer(VkCommandBuffer commands, VkBuffer target);

  // Gives what the queue is to run for it.
  VkCommandBuffer submit(VkCommandBuffer commands);
  // Reads what has ended, and writes the reports if that is due.
  void poll();
  // Not under the lock. After a submission, so that the rest of the engine's batch can use what its trials show.
  void await_trials(bool may_never_end) noexcept;
  // Calls no Vulkan function, so it is safe while the process exits.
  void write_last_report();

  Gpu gpu;
  Objects objects;

 private:
  struct CommandBuffer {
    VkCommandPool pool = VK_NULL_HANDLE;
    bool is_secondary = false;
    std::shared_ptr<Recording> recording;
  };

  void start_work();
  void give_up(const char* cause) noexcept;
  void retire(CommandBuffer& buffer);
  const std::shared_ptr<Site>& find_site(const Recording& recording, LastUse& last);

  std::mutex mutex_;
  Settings settings_;
  Rules rules_;
  Recogniser recogniser_{rules_, gpu.described()};
  LastUse without_set_;
  std::optional<Spares> spares_;
  std::unique_ptr<Work> work_;
  bool has_given_up_ = false;
  bool has_dispatched_ = false;
  bool may_await_ = true;
  std::unordered_map<VkCommandPool, std::shared_ptr<CommandPool>> pools_;
  std::unordered_map<VkCommandBuffer, CommandBuffer> buffers_;
  Recording* latest_ = nullptr;  // That recording_of() gave.
  std::vector<std::weak_ptr<Recording>> running_;
  std::chrono::steady_clock::time_point next_report_;
  std::chrono::milliseconds report_pause_{1};
  int process_;
};

}  // namespace vkb::layer
