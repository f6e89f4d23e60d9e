#include "layer/recording.h"

#include <algorithm>

#include <utility>

namespace vkb::layer {
namespace {

constexpr uint32_t kQueriesInPool = 256;

template <class Handle>
Handle take(std::vector<Handle>& spare, const auto& create) {
  Handle handle = VK_NULL_HANDLE;
  if (spare.empty()) {
    check(create(&handle), "a small object");
  } else {
    handle = spare.back();
    spare.pop_back();
  }
  return handle;
}

}  // namespace

void Dispatch::bind(const Gpu& gpu, VkCommandBuffer commands, Parts parts) const {
  if (parts.pipeline && pipeline) gpu.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  if (parts.set && set)
    gpu.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, set_layout, 0, 1, &set,
                                static_cast<uint32_t>(dynamic_offsets.size()), dynamic_offsets.data());
  if (parts.push && pushed_bytes > 0)
    gpu.vkCmdPushConstants(commands, push_layout, push_stages, 0, pushed_bytes, push.data());
}

void Dispatch::forget(Parts parts) {
  if (parts.pipeline) {
    pipeline = VK_NULL_HANDLE;
    shader = nullptr;
  }
  if (parts.set) {
    set = VK_NULL_HANDLE;
    pushed = {};
    has_fresh_set = false;
  }
  if (parts.push) {
    pushed_bytes = 0;
    has_fresh_push = false;
  }
}

void Dispatch::replay(const Gpu& gpu, VkCommandBuffer commands) const {
  bind(gpu, commands, kAllParts);
  gpu.vkCmdDispatch(commands, groups[0], groups[1], groups[2]);
}

Spares::~Spares() {
  for (VkQueryPool pool : query_pools_) gpu_.vkDestroyQueryPool(gpu_.handle, pool, nullptr);
  for (VkEvent event : events_) gpu_.vkDestroyEvent(gpu_.handle, event, nullptr);
}

Recording::Recording(Spares& spares, VkCommandBuffer buffer, std::shared_ptr<CommandPool> owner,
                     VkCommandBufferUsageFlags usage, bool is_secondary)
    : commands(buffer),
      pool(std::move(owner)),
      spares_(spares),
      gpu_(spares.gpu()),
      runs_once_((usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0),
      overlaps_itself_((usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0),
      is_secondary_(is_secondary) {}

Recording::~Recording() {
  spares_.query_pools_.insert(spares_.query_pools_.end(), query_pools_.begin(), query_pools_.end());
  if (event_) spares_.events_.push_back(event_);
}

size_t Recording::timestamp() {
  if (timestamps_ == query_pools_.size() * kQueriesInPool) {
    const VkQueryPoolCreateInfo create{
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, kQueriesInPool, 0};
    query_pools_.push_back(take(spares_.query_pools_, [&](VkQueryPool* made) {
      return gpu_.vkCreateQueryPool(gpu_.handle, &create, nullptr, made);
    }));
    gpu_.vkCmdResetQueryPool(commands, query_pools_.back(), 0, kQueriesInPool);
  }
  gpu_.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query_pools_.back(),
                           timestamps_ % kQueriesInPool);
  return timestamps_++;
}

void Recording::when_done(Reader reader) {
  const VkEventCreateInfo create{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO, nullptr, 0};
  if (!event_)
    event_ =
        take(spares_.events_, [&](VkEvent* made) { return gpu_.vkCreateEvent(gpu_.handle, &create, nullptr, made); });
  readers_.push_back(std::move(reader));
}

void Recording::barrier() {
  gpu_.barrier(commands);
  note_barrier();
}

void Recording::note_barrier() {
  scratch_used = 0;
  pool->borrowed.clear();
  has_work = false;
  unfinished_.reset();
}

bool Recording::meet_barrier(bool may_withhold) {
  if (lead && std::exchange(lead->is_past_barrier, true)) lead.reset();
  if (lead && may_withhold && pool->defers_binding) {
    unfinished_ = lead;
    return true;
  }
  return false;
}

void Recording::leave_lead() {
  release_barrier();
  lead.reset();
  preparations.forget();
  has_work = true;
}

void Recording::release_barrier() {
  if (unfinished_) barrier();
}

void Recording::release_barrier_for(const Range& range, bool is_written) {
  const auto is_touched = [&](const Range& other) { return other.overlaps(range); };
  if (unfinished_ &&
      (is_touched(unfinished_->result) || (is_written && std::ranges::any_of(unfinished_->sources, is_touched))))
    barrier();
}

void Recording::disturb() {
  owed = Dispatch::kAllParts;
  pool->defers_binding = true;
}

void Recording::restore() { bound.bind(gpu_, commands, std::exchange(owed, {})); }

void Recording::end() {
  if (!event_) return;
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  gpu_.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                            nullptr, 0, nullptr);
  gpu_.vkCmdSetEvent(commands, event_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

bool Recording::submit() {
  if (readers_.empty()) return false;
  poll();
  gpu_.vkResetEvent(gpu_.handle, event_);
  return is_running_ = true;
}

bool Recording::poll() {
  if (!is_running_) return true;
  const VkResult status = gpu_.vkGetEventStatus(gpu_.handle, event_);
  if (status != VK_EVENT_SET) return status == VK_ERROR_DEVICE_LOST;
  std::vector<uint64_t> ticks(timestamps_);
  for (uint32_t first = 0; first < timestamps_; first += kQueriesInPool) {
    const uint32_t count = std::min(kQueriesInPool, timestamps_ - first);
    if (gpu_.vkGetQueryPoolResults(gpu_.handle, query_pools_[first / kQueriesInPool], 0, count,
                                   count * sizeof(uint64_t), &ticks[first], sizeof(uint64_t),
                                   VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
      return false;
  }
  is_running_ = false;
  // A double cannot hold all 64 bits, and a counter of fewer may wrap within the recording.
  const uint32_t bits = std::min(gpu_.families.at(pool->family).timestamp_bits, 52U);
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  std::vector<double> times;
  for (const uint64_t tick : ticks)
    times.push_back(static_cast<double>((ticks[0] & mask) + ((tick - ticks[0]) & mask)) * gpu_.tick_us);
  for (const Reader& reader : readers_) reader(times);
  if (runs_once_) readers_.clear();
  return true;
}

}  // namespace vkb::layer
