#include "layer/device.h"

#include <fmt/format.h>
#include "layer/platform.h"

#include <cstring>
#include <thread>

#include <algorithm>

#include "layer/capturer.h"
#include "layer/profiler.h"
#include "layer/substituter.h"

namespace vkb::layer {

Device::Device(PFN_vkGetInstanceProcAddr get_function, VkInstance instance, VkPhysicalDevice physical, VkDevice device,
               const VkDeviceCreateInfo& created)
    : gpu(get_function, instance, physical, device, created), spares_(std::in_place, gpu), process_(process_number()) {
  guarded([&] { start_work(); });
}

void Device::stop() {
  guarded([&] { poll(); });
  write_last_report();
  const std::scoped_lock lock(mutex_);
  buffers_.clear();
  work_.reset();
  spares_.reset();
  gpu.replicas.release();
  vkbench_stop_launcher(&gpu.launcher);
}

void Device::start_work() {
  settings_ = read_settings();
  rules_ = read_rules(settings_.rules);
  if (settings_.job == Job::Profile) work_ = std::make_unique<Profiler>(settings_, gpu);
  if (settings_.job == Job::Capture) work_ = std::make_unique<Capturer>(settings_, gpu);
  if (work_) return;
  for (const auto& [name, value] : rules_.environment) {
    if (!std::getenv(name.c_str()))
      say(fmt::format("set {}={}, or the engine's shaders cannot be recognised", name, value));
  }

  std::optional<Offers> offers;
  std::string lack = fmt::format("no table has winners for {}", gpu.described().name);
  try {
    if (offers.emplace(settings_, gpu.described()).is_empty()) {
      offers.reset();
      say(lack + ", so the program runs as it is; `vkbench tune -- COMMAND` tunes for it");
    }
  } catch (const std::runtime_error& error) {
    lack = error.what();
    say(lack + "; the program runs as it is");
  }
  if (offers && settings_.job == Job::Serve && settings_.replicates) gpu.start_taping();
  if (offers || !settings_.summary.empty())
    work_ = std::make_unique<Substituter>(settings_, gpu, objects, std::move(offers), lack);
}

void Device::give_up(const char* cause) noexcept try {
  has_given_up_ = true;
  say(fmt::format("{}; from here the program runs as it is", cause));
} catch (const std::exception&) {
  return;
}

bool Device::ignores_label(const char* label) const {
  return label && std::ranges::count(rules_.ignored_labels, label) > 0;
}

void Device::retire(CommandBuffer& buffer) {
  if (!buffer.recording) return;
  latest_ = nullptr;
  gpu.replicas.abandon(buffer.recording->commands);
  buffer.recording->poll();
  buffer.recording.reset();
  work_->after_recordings_ended();
}

void Device::begin(VkCommandBuffer commands, const VkCommandBufferBeginInfo& info) {
  CommandBuffer& buffer = buffers_.at(commands);
  retire(buffer);
  if (has_given_up_) return;
  const std::shared_ptr<CommandPool>& pool = pools_.at(buffer.pool);
  buffer.recording = std::make_shared<Recording>(*spares_, commands, pool, info.flags, buffer.is_secondary);
  // Only in a pool that has had a known shader, so that other programs' commands go straight on.
  if (gpu.tapes && pool->defers_binding && !info.pNext && buffer.recording->runs_once() &&
      buffer.recording->is_ordered())
    gpu.replicas.open(commands, pool->family);
}

void Device::end(VkCommandBuffer commands) {
  Recording* recording = recording_of(commands);
  if (!recording) return;
  work_->settle(*recording);
  // What comes next may be recorded from another pool.
  if (!recording->pool->borrowed.empty()) recording->barrier();
  recording->leave_lead();
  recording->end();
  recording->bound = {};
}

void Device::free_commands(VkCommandBuffer commands) {
  if (auto buffer = buffers_.extract(commands)) retire(buffer.mapped());
}

void Device::reset_pool(VkCommandPool pool, bool destroys) {
  for (auto& [commands, buffer] : buffers_) {
    if (buffer.pool == pool) retire(buffer);
  }
  if (pools_.contains(pool)) pools_.at(pool)->conversion.reset();
  if (!destroys) return;
  std::erase_if(buffers_, [&](const auto& entry) { return entry.second.pool == pool; });
  pools_.erase(pool);
}

Recording* Device::recording_of(VkCommandBuffer commands) {
  if (latest_ && latest_->commands == commands) return latest_;
  const auto found = buffers_.find(commands);
  return latest_ = found == buffers_.end() ? nullptr : found->second.recording.get();
}

void Device::execute(VkCommandBuffer primary, VkCommandBuffer secondary) {
  Recording* recording = recording_of(primary);
  if (!recording) return;
  work_->settle(*recording);
  if (!recording->pool->borrowed.empty()) recording->barrier();
  recording->leave_lead();
  recording->pool->conversion.reset();
  recording->bound = {};
  recording->secondaries.push_back(buffers_.at(secondary).recording);
}

const std::shared_ptr<Site>& Device::find_site(const Recording& recording, LastUse& last) {
  const Dispatch& bound = recording.bound;
  const auto& made = recording.pool->conversion;
  const CommandPool::Conversion* conversion = made && recording.runs_once() ? &*made : nullptr;
  const size_t push_bytes = std::min<size_t>(bound.shader->push_bytes, sizeof bound.push);
  if (last.shader != bound.shader || last.groups != bound.groups ||
      std::memcmp(last.push.data(), bound.push.data(), push_bytes) != 0 ||
      last.converted != reads_conversion(bound, conversion)) {
    const std::shared_ptr<Site> site = recogniser_.recognise(bound, conversion);
    last = {bound.shader, site, nullptr, nullptr, reads_conversion(bound, conversion), bound.groups, bound.push};
  }
  if (!settings_.fuses || !can_fuse_with_lead(*last.site, recording)) return last.site;
  if (last.lead != recording.lead->site) {
    last.fused = recogniser_.recognise(bound, nullptr, recording.lead->site.get());
    last.lead = recording.lead->site;
  }
  return last.fused;
}

void Device::dispatch(VkCommandBuffer commands, const std::array<uint32_t, 3>& groups,
                      const std::function<void()>& engine) {
  Recording* recording = recording_of(commands);
  if (!recording) return engine();
  Dispatch& bound = recording->bound;
  bool has_run = false;
  const auto run_engine = [&] {
    recording->release_barrier();
    recording->restore();
    engine();
    has_run = true;
  };
  if (has_given_up_ || !bound.shader) {
    work_->settle(*recording);
    recording->pool->conversion.reset();
    recording->leave_lead();
    return run_engine();
  }
  const auto given_push =
      gpu.tapes && recording->owed.push && bound.has_fresh_push ? clear_unread_push(bound) : std::nullopt;
  try {
    has_dispatched_ = true;
    bound.groups = groups;
    Objects::Set* set = objects.find_set(bound.set);
    bound.ranges.resize(bound.shader->binding_count);
    objects.resolve(set ? set->descriptors : bound.pushed, bound.dynamic_offsets, bound.ranges);
    LastUse& last = set && bound.dynamic_offsets.empty() ? set->last_use : (without_set_ = {});
    const std::shared_ptr<Site>& site = find_site(*recording, last);
    if (site->rule && gpu.tapes) recording->pool->defers_binding = true;
    order_after_substitutes(*site, *recording);
    work_->dispatch(*recording, site, std::cref(run_engine));
    has_run = true;
    const bool is_first = !std::exchange(recording->has_work, true);
    follow_conversion(*site, *recording);
    follow_preparations(*site, *recording);
    follow_lead(site, *recording, is_first);
  } catch (const std::exception& error) {
    give_up(error.what());
    if (has_run) recording->held.reset();
    work_->settle(*recording);
    if (!has_run) run_engine();
    recording->leave_lead();
  }
  bound.has_fresh_set = bound.has_fresh_push = false;
  if (!given_push) return;
  // The next shader may read them.
  bound.push = *given_push;
  recording->owed.push = true;
}

void Device::before_transfer(VkCommandBuffer commands, VkBuffer target) {
  Recording* recording = recording_of(commands);
  if (!recording) return;
  work_->settle(*recording);
  CommandPool& pool = *recording->pool;
  const auto is_target = [&](const Range& range) { return !target || range.buffer == target; };
  if (std::ranges::any_of(pool.borrowed, is_target)) recording->barrier();
  if (pool.conversion && (is_target(pool.conversion->from) || is_target(pool.conversion->to))) pool.conversion.reset();
  recording->leave_lead();
}

VkCommandBuffer Device::submit(VkCommandBuffer commands) {
  const auto found = buffers_.find(commands);
  if (found == buffers_.end() || !found->second.recording) return commands;
  // It has none of the layer's timestamps or events, which no tape takes.
  if (const auto& replica = found->second.recording->replica) return *replica;
  if (found->second.recording->submit()) running_.push_back(found->second.recording);
  for (const auto& secondary : found->second.recording->secondaries) {
    if (const auto recording = secondary.lock(); recording && recording->submit()) running_.push_back(recording);
  }
  return commands;
}

void Device::poll() {
  std::erase_if(running_, [](const std::weak_ptr<Recording>& weak) {
    const auto recording = weak.lock();
    return !recording || recording->poll();
  });
  // A program that is killed writes no last report. The first tells `tune` that the model has loaded.
  if (!has_dispatched_ || (settings_.job == Job::Serve && settings_.summary.empty()) ||
      std::chrono::steady_clock::now() < next_report_)
    return;
  work_->report(false);
  // A program that is killed loses what came since, which for a short one must not be all.
  report_pause_ = std::min(2 * report_pause_, std::chrono::milliseconds(500));
  next_report_ = std::chrono::steady_clock::now() + report_pause_;
}

void Device::await_trials(bool may_never_end) noexcept {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(50))) {
    bool is_awaited = false;
    guarded([&] {
      if (may_never_end || std::chrono::steady_clock::now() > deadline) may_await_ = false;
      if (!may_await_ || settings_.job != Job::Serve || running_.empty()) return;
      poll();
      is_awaited = !running_.empty();
    });
    if (!is_awaited) return;
  }
}

void Device::write_last_report() {
  // A child of fork() has the parent's counts, and perhaps its lock.
  if (process_number() != process_) return;
  // A signal handler may call exit() on the very thread that holds the lock.
  std::unique_lock lock(mutex_, std::defer_lock);
  for (int tries = 0; !lock.try_lock(); ++tries) {
    if (tries == 100) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  try {
    if (work_) work_->report(true);
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

}  // namespace vkb::layer
