#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/hash.h"
#include "base/os.h"
#include "base/parallel.h"
#include "base/text.h"
#include "measure/vulkan/timestamps.h"
#include "measure/vulkan/vulkan_state.h"

namespace vkb::gpu {
namespace {

constexpr uint64_t kStagingBytes = 32 << 20;
constexpr uint64_t kValuesBytes = 8 << 20;

using Access = vk::AccessFlagBits;
using Stage = vk::PipelineStageFlagBits;

std::array<VkMemoryPropertyFlags, 2> preferred_memory(Memory kind) {
  constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  if (kind == Memory::Host) return {mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable};
  return {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
}

void copy_in_parallel(const std::byte* from, std::byte* to, size_t bytes) {
  parallel_ranges(bytes, 4 << 20,
                  [&](size_t begin, size_t end) { std::memcpy(to + begin, from + begin, end - begin); });
}

bool is_spare(const Buffer& buffer) { return buffer.state.use_count() == 1; }

void check(VkResult result) {
  if (result != VK_SUCCESS) throw vk::SystemError(vk::make_error_code(static_cast<vk::Result>(result)));
}

vkbench_operand handles_of(const Operand& operand) {
  vkbench_operand handles{};
  if (const Buffer& buffer = operand.buffer; buffer.state)
    handles.buffer = {*buffer.state->handle, buffer.offset, buffer.size};
  if (operand.image) {
    handles.image = *operand.image->handle;
    handles.view = *operand.image->view;
  }
  return handles;
}

}  // namespace

Commands::Bound Commands::bind(const Pipeline& pipeline, std::span<const Buffer> buffers) {
  if (buffers.size() != pipeline->binding_count) throw std::logic_error("a pipeline takes other buffers");
  std::vector<VkDescriptorBufferInfo> ranges;
  for (const Buffer& buffer : buffers) ranges.push_back({*buffer.state->handle, buffer.offset, buffer.size});
  check(vkbench_create_set(&device_.launch, *device_.descriptor_pool, pipeline.get(), ranges.data(), nullptr,
                           &device_.sets.emplace_back()));
  return {pipeline.get(), device_.sets.size() - 1};
}

Commands::Bound Commands::bind(const Pipeline& pipeline, const Pass& pass, std::span<const Operand> operands) {
  if (operands.size() != pipeline->binding_count) throw std::logic_error("a pipeline takes other buffers");
  const std::vector<vkbench_form>& forms = pass.program.forms;
  std::vector<vkbench_operand> handles;
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool has_values = pass.program.form(i).words == VKBENCH_VALUES;
    constexpr uint64_t largest_alignment = 256;
    const uint64_t taken = has_values ? (forms[i].bytes / largest_alignment + 1) * largest_alignment : 0;
    if (taken > values_.size) throw OutOfMemory("the plan has too many uniform values");
    handles.push_back(handles_of(has_values ? Operand{values_} : operands[i]));
    values_ = values_.slice(taken, values_.size - taken);
  }
  Bound bound{pipeline.get(), device_.sets.size(), pass.push};
  check(vkbench_connect(&device_.launch, *device_.descriptor_pool, pipeline.get(),
                        forms.empty() ? nullptr : forms.data(), handles.data(), bound.words.data(),
                        &device_.sets.emplace_back()));
  for (size_t i = 0; i < forms.size(); ++i)
    vkbench_write_values(&device_.launch, *device_.commands, &forms[i], &handles[i], bound.words.data());
  return bound;
}

void Commands::dispatch(const Bound& bound, std::span<const uint32_t> push, const std::array<uint32_t, 3>& groups) {
  if (push.size_bytes() < bound.pipeline->push_bytes) throw std::logic_error("a pipeline takes other push constants");
  vkbench_dispatch(&device_.launch, *device_.commands, bound.pipeline, device_.sets[bound.set], push.data(),
                   groups.data());
}

void Commands::fill(const Buffer& target, uint32_t word) {
  if (target.size > 0) device_.commands.fillBuffer(*target.state->handle, target.offset, target.size, word);
}

void Commands::copy(const Buffer& from, const Buffer& to) {
  if (from.size == 0) return;
  device_.commands.copyBuffer(*from.state->handle, *to.state->handle,
                              vk::BufferCopy(from.offset, to.offset, from.size));
}

void Commands::clear(const Operand& target) {
  const vkbench_operand handles = handles_of(target);
  if (target.image || target.buffer.size > 0) vkbench_clear(&device_.launch, *device_.commands, &handles);
}

void Commands::copy(const Buffer& from, const Image& to) {
  full_barrier();
  vkbench_start_image(&device_.launch, *device_.commands, *to->handle);
  device_.commands.copyBufferToImage(*from.state->handle, *to->handle, vk::ImageLayout::eGeneral,
                                     vk::BufferImageCopy(to->whole).setBufferOffset(from.offset));
  full_barrier();
}

void Commands::copy(const Image& from, const Buffer& to) {
  full_barrier();
  device_.commands.copyImageToBuffer(*from->handle, vk::ImageLayout::eGeneral, *to.state->handle,
                                     vk::BufferImageCopy(from->whole).setBufferOffset(to.offset));
  full_barrier();
}

void Commands::compute_barrier() { vkbench_compute_barrier(&device_.launch, *device_.commands); }

void Commands::full_barrier() { vkbench_full_barrier(&device_.launch, *device_.commands); }

void Commands::begin() {
  device_.command_pool.reset();
  device_.commands.begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  device_.commands.resetQueryPool(*device_.queries, 0, 2 * Device::kMaxTimed);
  full_barrier();
}

double Commands::submit() {
  full_barrier();
  fill(receipt_, ++device_.submissions);
  device_.commands.pipelineBarrier(Stage::eComputeShader | Stage::eTransfer, Stage::eHost, {},
                                   vk::MemoryBarrier(Access::eShaderWrite | Access::eTransferWrite, Access::eHostRead),
                                   {}, {});
  device_.commands.end();
  device_.device.resetFences(*device_.fence);
  const double start = now_seconds();
  device_.queue.submit(vk::SubmitInfo().setCommandBuffers(*device_.commands), *device_.fence);
  // The parent process enforces the time limit: a hung device may never return from any wait.
  const vk::Result waited = device_.device.waitForFences(*device_.fence, VK_TRUE, UINT64_MAX);
  const double seconds = now_seconds() - start;
  // After a loss the wait may succeed, and the last variant's results would pass for this one's.
  if (waited != vk::Result::eSuccess ||
      std::memcmp(receipt_.host, &device_.submissions, sizeof device_.submissions) != 0)
    throw DeviceLost("the device was lost: it did not finish a submission");
  return seconds;
}

void Commands::timed(const std::function<void()>& body) {
  if (timestamps_ == 2 * Device::kMaxTimed) throw std::logic_error("too many timed sections in one submission");
  if (const auto idle = device_.idle_seconds) {
    submit();
    begin();
    body();
    const double seconds = submit() - *idle;
    host_times_.push_back(seconds > 0 ? std::optional(seconds * 1e6) : std::nullopt);
    return begin();
  }
  full_barrier();
  device_.commands.writeTimestamp(Stage::eBottomOfPipe, *device_.queries, timestamps_++);
  body();
  device_.commands.writeTimestamp(Stage::eBottomOfPipe, *device_.queries, timestamps_++);
}

Device::Device(int index, const std::vector<std::string>& hidden) : state_(std::make_unique<DeviceState>()) {
  DeviceState& state = *state_;
  try {
    state.physical = std::move(state.instance.handle.enumeratePhysicalDevices().at(index));
    const Capabilities offered(state.physical);
    state.info = describe(state.instance, state.physical, offered, index);
    if (!offered.queue_family || !state.info.unusable.empty()) {
      throw environment_error("{} cannot be used: {}", state.info.name, state.info.unusable);
    }
    state.timestamp_period_ns = state.physical.getProperties().limits.timestampPeriod;
    state.reports_statistics = offered.statistics.pipelineExecutableInfo != VK_FALSE;
    const float priority = 1;
    const vk::DeviceQueueCreateInfo queue({}, *offered.queue_family, 1, &priority);
    const auto create = vk::DeviceCreateInfo()
                            .setQueueCreateInfos(queue)
                            .setPEnabledExtensionNames(offered.extensions)
                            .setPNext(&offered.core);
    state.device = state.physical.createDevice(create);
    std::vector<vkbench_property> properties;
    for (const auto& [name, value] : state.info.properties) properties.push_back({name.c_str(), value});
    const vkbench_device described{"", "", properties.data(), properties.size()};
    vkbench_load_vulkan(state.instance.handle.getDispatcher()->vkGetInstanceProcAddr, *state.instance.handle,
                        *state.device, &static_cast<const VkDeviceCreateInfo&>(create), &described, &state.launch);
    state.info.hide(hidden);
    state.queue = state.device.getQueue(*offered.queue_family, 0);
    state.command_pool = state.device.createCommandPool({{}, *offered.queue_family});
    state.commands = std::move(
        state.device.allocateCommandBuffers({*state.command_pool, vk::CommandBufferLevel::ePrimary, 1}).front());
    VkDescriptorPool pool = VK_NULL_HANDLE;
    check(vkbench_create_pool(&state.launch, kMaxBinds, 2 * kMaxBinds, &pool));
    state.descriptor_pool = {state.device, pool};
    state.queries = state.device.createQueryPool({{}, vk::QueryType::eTimestamp, 2 * kMaxTimed});
    state.fence = state.device.createFence({});
  } catch (const vk::SystemError& error) {
    throw environment_error("{} could not be opened: {}", state.info.name, error.what());
  }
  staging_ = allocate(kStagingBytes, Memory::Host);
  values_ = allocate(kValuesBytes);
  receipt_ = allocate(sizeof state.submissions, Memory::Host);
}

Device::~Device() = default;

const DeviceInfo& Device::info() const { return state_->info; }

Buffer Device::allocate(uint64_t bytes, Memory memory) {
  constexpr uint64_t large = 1 << 20;
  constexpr ptrdiff_t most_spare = 32;
  const std::scoped_lock lock(allocation_);
  for (const Buffer& buffer : buffers_) {
    if (is_spare(buffer) && buffer.size == bytes && (buffer.host != nullptr) == (memory == Memory::Host)) return buffer;
  }
  if (bytes >= large || std::ranges::count_if(buffers_, is_spare) > most_spare) std::erase_if(buffers_, is_spare);
  return buffers_.emplace_back(create_buffer(bytes, memory));
}

void Device::free_spare_buffers() {
  const std::scoped_lock lock(allocation_);
  std::erase_if(buffers_, is_spare);
}

Buffer Device::create_buffer(uint64_t bytes, Memory memory) {
  auto buffer = std::make_shared<BufferState>();
  try {
    buffer->handle =
        state_->device.createBuffer({{}, bytes, vk::BufferUsageFlags(vkbench_buffer_usage(&state_->launch))});
    const VkMemoryRequirements needs = buffer->handle.getMemoryRequirements();
    const VkPhysicalDeviceMemoryProperties offered = state_->physical.getMemoryProperties();
    VkDeviceMemory allocated = VK_NULL_HANDLE;
    VkResult result = VK_ERROR_FEATURE_NOT_PRESENT;
    for (const VkMemoryPropertyFlags wanted : preferred_memory(memory)) {
      if (result == VK_ERROR_FEATURE_NOT_PRESENT)
        result = vkbench_allocate(&state_->launch, &offered, &needs, wanted, &allocated);
    }
    check(result);
    buffer->memory = {state_->device, allocated};
    buffer->handle.bindMemory(*buffer->memory, 0);
    void* mapped = memory == Memory::Host ? buffer->memory.mapMemory(0, VK_WHOLE_SIZE) : nullptr;
    return {buffer, 0, bytes, static_cast<std::byte*>(mapped)};
  } catch (const vk::SystemError& error) {
    throw OutOfMemory(fmt::format("{} could not allocate {} ({})", info().name,
                                  format_bytes(static_cast<double>(bytes)), error.what()));
  }
}

Image Device::create_image(std::span<const vkbench_form> forms, const std::array<uint32_t, 3>& extent) {
  vkbench_form first = forms.front();
  first.first_word = 0;
  VkImageUsageFlags usage = 0;
  for (const vkbench_form& form : forms) usage |= vkbench_image_usage(&form);
  const VkImageCreateInfo create = vkbench_describe_image(&first, extent.data(), usage);
  VkImageFormatProperties most{};
  state_->physical.getDispatcher()->vkGetPhysicalDeviceImageFormatProperties(
      *state_->physical, create.format, create.imageType, create.tiling, usage, 0, &most);
  const auto format = static_cast<vk::Format>(create.format);
  if (create.extent.width > most.maxExtent.width || create.extent.height > most.maxExtent.height ||
      create.extent.depth > most.maxExtent.depth || create.arrayLayers > most.maxArrayLayers) {
    throw PipelineRefused(fmt::format("the device has no such image: {} x {} x {} of VkFormat {}", extent[0], extent[1],
                                      extent[2], first.format));
  }
  const auto features = state_->physical.getFormatProperties(format).optimalTilingFeatures;
  if (std::ranges::count(forms, VK_FILTER_LINEAR, &vkbench_form::filter) > 0 &&
      !(features & vk::FormatFeatureFlagBits::eSampledImageFilterLinear))
    throw PipelineRefused(fmt::format("the device cannot filter VkFormat {} linearly", first.format));

  const VkPhysicalDeviceMemoryProperties offered = state_->physical.getMemoryProperties();
  vkbench_operand made{};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  const VkResult result = vkbench_create_image(&state_->launch, &offered, &create,
                                               static_cast<VkImageViewType>(first.view_type), &made, &memory);
  const vk::BufferImageCopy whole(0, 0, 0, {vk::ImageAspectFlagBits::eColor, 0, 0, create.arrayLayers}, {},
                                  create.extent);
  auto image = std::make_shared<ImageState>(
      ImageState{{state_->device, memory}, {state_->device, made.image}, {state_->device, made.view}, whole});
  if (result != VK_SUCCESS) throw OutOfMemory(fmt::format("{} could not allocate an image", info().name));
  return image;
}

Pipeline Device::create_pipeline(const Program& program, const DiskCache& cache, bool with_statistics) {
  std::vector<uint32_t> ids;
  std::vector<uint32_t> values;
  for (const auto& [id, bits] : program.constants) {
    ids.push_back(id);
    values.push_back(bits);
  }
  const vkbench_program viewed{program.spirv.data(),
                               program.spirv.size() * sizeof(uint32_t),
                               program.entry.c_str(),
                               program.subgroup_size,
                               program.binding_count,
                               program.push_bytes,
                               static_cast<uint32_t>(ids.size()),
                               ids.data(),
                               values.data(),
                               program.forms.empty() ? nullptr : program.forms.data()};
  // A cache per pipeline: threads and concurrent runs then share nothing that they must lock or merge.
  const std::string key =
      Hasher().add(info().key()).add(info().driver_version).add(program.key() + (with_statistics ? "+" : "")).hex();
  const std::string cached = cache.get(key).value_or("");
  try {
    const auto destroy = [launch = state_->launch](PipelineState* pipeline) {
      vkbench_destroy_pipeline(&launch, pipeline);
      delete pipeline;
    };
    const std::shared_ptr<PipelineState> pipeline(new PipelineState{}, destroy);
    const vk::raii::PipelineCache driver_cache = state_->device.createPipelineCache({{}, cached.size(), cached.data()});
    const VkFlags flags = with_statistics ? VkFlags{VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR} : 0;
    const vk::PipelineRobustnessCreateInfoEXT robust(vk::PipelineRobustnessBufferBehaviorEXT::eRobustBufferAccess);
    check(vkbench_create_pipeline(&state_->launch, &viewed, *driver_cache, flags, program.robust ? &robust : nullptr,
                                  pipeline.get()));
    if (cached.empty() && !info().is_cpu()) {
      const std::vector<uint8_t> data = driver_cache.getData();
      cache.put(key, {reinterpret_cast<const char*>(data.data()), data.size()});
    }
    return pipeline;
  } catch (const vk::SystemError& error) {
    throw PipelineRefused(fmt::format("the driver refused the pipeline ({})", error.what()));
  }
}

Statistics Device::statistics(const Program& program, const DiskCache& cache) {
  Statistics found;
  const Pipeline pipeline = create_pipeline(program, cache, state_->reports_statistics);
  if (!state_->reports_statistics || state_->device.getPipelineExecutablePropertiesKHR({pipeline->handle}).empty())
    return found;
  for (const auto& statistic : state_->device.getPipelineExecutableStatisticsKHR({pipeline->handle, 0})) {
    using Format = vk::PipelineExecutableStatisticFormatKHR;
    if (statistic.format != Format::eInt64 && statistic.format != Format::eUint64) continue;
    // NVIDIA leaves garbage in the upper half of some.
    found[statistic.name.data()] = static_cast<uint32_t>(statistic.value.u64);
  }
  return found;
}

std::vector<std::optional<double>> Device::execute(const std::function<void(Commands&)>& record) {
  DeviceState& state = *state_;
  const std::scoped_lock lock(state.submission);
  Commands commands(state, values_, receipt_);
  std::vector<uint64_t> stamps;
  try {
    commands.begin();
    state.descriptor_pool.reset();
    state.sets.clear();
    record(commands);
    commands.submit();
    if (const uint32_t count = commands.timestamps_; count > 0) {
      auto [result, values] = state.queries.getResults<uint64_t>(0, count, count * sizeof(uint64_t), sizeof(uint64_t),
                                                                 vk::QueryResultFlagBits::e64);
      stamps = result == vk::Result::eSuccess ? std::move(values) : std::vector<uint64_t>(count);
    }
  } catch (const vk::SystemError& error) {
    throw DeviceLost(fmt::format("the device was lost ({})", error.what()));
  }
  std::vector<std::optional<double>> times = commands.host_times_;
  const auto valid_bits = static_cast<uint32_t>(info().property("timestamp_bits"));
  for (size_t i = 0; i < stamps.size(); i += 2) {
    times.push_back(elapsed_us(stamps[i], stamps[i + 1], valid_bits, state.timestamp_period_ns));
  }
  return times;
}

void Device::time_on_host() {
  constexpr int readings = 21;
  std::vector<double> idle;
  execute([&](Commands& commands) {
    for (int i = 0; i < readings; ++i) {
      idle.push_back(commands.submit());
      commands.begin();
    }
  });
  state_->idle_seconds = std::ranges::min(idle);
}

bool Device::times_on_host() const { return state_->idle_seconds.has_value(); }

void Device::upload(std::span<const std::byte> data, const Buffer& to) {
  for (size_t done = 0; done < data.size(); done += kStagingBytes) {
    const size_t bytes = std::min<size_t>(kStagingBytes, data.size() - done);
    copy_in_parallel(data.data() + done, staging_.host, bytes);
    execute([&](Commands& commands) { commands.copy(staging_.slice(0, bytes), to.slice(done, bytes)); });
  }
}

void Device::download(const Buffer& from, std::span<std::byte> data) {
  for (size_t done = 0; done < data.size(); done += kStagingBytes) {
    const size_t bytes = std::min<size_t>(kStagingBytes, data.size() - done);
    execute([&](Commands& commands) { commands.copy(from.slice(done, bytes), staging_); });
    copy_in_parallel(staging_.host, data.data() + done, bytes);
  }
}

}  // namespace vkb::gpu
