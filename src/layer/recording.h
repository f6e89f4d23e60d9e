#pragma once

#include <functional>
#include <optional>

#include "layer/objects.h"
#include "layer/preparations.h"

namespace vkb::layer {

class DescriptorSets;
struct Site;

// What a command buffer has bound for a dispatch, and enough to bind it again.
struct Dispatch {
  struct Parts {
    bool pipeline = false;
    bool set = false;
    bool push = false;
  };
  static constexpr Parts kAllParts{true, true, true};

  void bind(const Gpu& gpu, VkCommandBuffer commands, Parts parts) const;
  void forget(Parts parts);
  void replay(const Gpu& gpu, VkCommandBuffer commands) const;

  std::shared_ptr<Shader> shader;
  VkPipeline pipeline = VK_NULL_HANDLE;
  VkPipelineLayout set_layout = VK_NULL_HANDLE;
  VkDescriptorSet set = VK_NULL_HANDLE;
  std::vector<uint32_t> dynamic_offsets;
  Descriptors pushed;  // Where there is no set.
  VkPipelineLayout push_layout = VK_NULL_HANDLE;
  VkShaderStageFlags push_stages = 0;
  uint32_t pushed_bytes = 0;
  std::array<uint32_t, VKBENCH_MAX_PUSH_WORDS> push{};
  std::array<uint32_t, 3> groups{};  // Zero for a dispatch whose workgroups the layer cannot see.
  std::vector<Range> ranges;         // By binding.

  // Both were given in the plain way since the last dispatch, so no call that the layer does not know has changed them.
  bool has_fresh_set = false;
  bool has_fresh_push = false;
};

// The command buffers of one pool, which are recorded one after another.
struct CommandPool {
  struct Conversion {
    Range from;
    Range to;
  };

  uint32_t family = 0;
  // Once it is known to be an engine's, what the engine binds is passed on only for dispatches that are not replaced.
  bool defers_binding = false;
  std::optional<Conversion> conversion = {};  // The last one, while neither side may have been written since.
  std::vector<Range> borrowed = {};  // What substitutes have read since the last barrier, unknown to the engine.
};

// Objects that recordings borrow. They are destroyed with it.
class Spares {
 public:
  explicit Spares(const Gpu& gpu) : gpu_(gpu) {}
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares();

  const Gpu& gpu() const { return gpu_; }

 private:
  friend class Recording;

  const Gpu& gpu_;
  std::vector<VkQueryPool> query_pools_;
  std::vector<VkEvent> events_;
};

// One command buffer from vkBeginCommandBuffer until it is begun again or freed, and what the layer has put into it.
class Recording {
 public:
  // Takes the microseconds of the recording's timestamps.
  using Reader = std::function<void(std::span<const double>)>;

  Recording(Spares& spares, VkCommandBuffer buffer, std::shared_ptr<CommandPool> owner, VkCommandBufferUsageFlags usage,
            bool is_secondary);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  bool can_time() const { return !overlaps_itself_ && gpu_.families.at(pool->family).timestamp_bits > 0; }
  bool runs_once() const { return runs_once_; }
  // Its place among others is known, so scratch can be shared out.
  bool is_ordered() const { return !overlaps_itself_ && !is_secondary_; }

  // Once all earlier work has ended. Gives its index.
  size_t timestamp();
  void keep(std::shared_ptr<const void> object) { kept_.push_back(std::move(object)); }
  // Called after each run, when the host can see what it wrote.
  void when_done(Reader reader);
  void barrier();
  // Of the engine's own, if it orders all compute work.
  void note_barrier();
  // For each of the engine's. True if it is to be left out for now, so that the lead runs beside what follows.
  bool meet_barrier(bool may_withhold);
  // Before work that the layer does not follow, and at the end.
  void leave_lead();
  // Before a dispatch of the engine's.
  void release_barrier();
  // Before a plan.
  void release_barrier_for(const Range& range, bool is_written);

  // After the layer has bound something of its own.
  void disturb();
  // Binds what is owed.
  void restore();

  void end();
  // True if something waits for its end.
  bool submit();
  // True if it has ended, never will, or was not running.
  bool poll();

  VkCommandBuffer commands;
  std::shared_ptr<CommandPool> pool;
  Dispatch bound;
  Dispatch::Parts owed;  // Of `bound`, that the command buffer does not have.
  std::vector<std::weak_ptr<Recording>> secondaries;
  Replicas::Replica replica;  // Has the commands, where `commands` was left empty.

  // A product whose parts a following dispatch is to add up. It has not been recorded yet.
  struct Held {
    Dispatch dispatch;
    std::shared_ptr<Site> site;
    std::vector<Range> sources;
  };
  std::optional<Held> held;

  // A dispatch that is alone between two barriers, and whose result the plans after it may do without.
  struct Lead {
    std::shared_ptr<Site> site;
    std::vector<Range> sources;
    Range result;
    bool is_past_barrier = false;
  };
  std::optional<Lead> lead;
  bool has_work = true;  // Since the last barrier, or perhaps in an earlier command buffer.

  std::shared_ptr<DescriptorSets> sets;
  std::shared_ptr<Buffer> scratch;
  std::shared_ptr<Buffer> trial_space;
  // Since the last barrier. Nothing before the first, since an earlier command buffer may still be using it.
  std::optional<uint64_t> scratch_used;
  Preparations preparations;

 private:
  Spares& spares_;
  const Gpu& gpu_;
  bool runs_once_;
  bool overlaps_itself_;
  bool is_secondary_;
  std::vector<VkQueryPool> query_pools_;
  uint32_t timestamps_ = 0;
  VkEvent event_ = VK_NULL_HANDLE;
  bool is_running_ = false;
  std::optional<Lead> unfinished_;  // The lead whose barrier is withheld.
  std::vector<std::shared_ptr<const void>> kept_;
  std::vector<Reader> readers_;
};

}  // namespace vkb::layer
