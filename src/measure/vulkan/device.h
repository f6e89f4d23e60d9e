#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "base/device_info.h"
#include "base/disk_cache.h"
#include "base/plan.h"

// The only way into Vulkan. No Vulkan type appears here, which keeps its heavy header out of everything else.
namespace vkb::gpu {

struct BufferState;
struct ImageState;
struct PipelineState;
struct DeviceState;

// The device can no longer be used.
struct DeviceLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct OutOfMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct PipelineRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Memory { Device, Host };

// A buffer or a stretch of one. It keeps the memory alive.
struct Buffer {
  std::shared_ptr<const BufferState> state;
  uint64_t offset = 0;
  uint64_t size = 0;
  std::byte* host = nullptr;  // For Memory::Host.

  Buffer slice(uint64_t from, uint64_t bytes) const {
    return {state, offset + from, bytes, host ? host + from : nullptr};
  }
};

using Image = std::shared_ptr<const ImageState>;

// What a binding gets. Both are empty for a sampler or for uniform values.
struct Operand {
  Buffer buffer = {};
  Image image = {};
};

using Pipeline = std::shared_ptr<const PipelineState>;

// Records one submission.
class Commands {
 public:
  // A pipeline with its buffers; valid within this submission.
  struct Bound {
    const PipelineState* pipeline;
    size_t set;
    std::vector<uint32_t> words = {};  // Those given to bind(), with the addresses in place.
  };

  Bound bind(const Pipeline& pipeline, std::span<const Buffer> buffers);
  Bound bind(const Pipeline& pipeline, const Pass& pass, std::span<const Operand> operands);
  void dispatch(const Bound& bound, std::span<const uint32_t> push, const std::array<uint32_t, 3>& groups);
  void fill(const Buffer& target, uint32_t word);
  void copy(const Buffer& from, const Buffer& to);
  // These three have barriers on both sides.
  void clear(const Operand& target);
  void copy(const Buffer& from, const Image& to);
  void copy(const Image& from, const Buffer& to);

  // Between dispatches, as an engine would place it.
  void compute_barrier();
  // Between anything and anything, transfers included.
  void full_barrier();
  // Times what `body` records, after all that came before has finished.
  void timed(const std::function<void()>& body);

 private:
  friend class Device;
  Commands(DeviceState& device, Buffer values, Buffer receipt)
      : device_(device), values_(std::move(values)), receipt_(std::move(receipt)) {}

  void begin();
  // Returns the seconds until it had run.
  double submit();

  DeviceState& device_;
  Buffer values_;  // The room that is left for uniform values.
  Buffer receipt_;
  uint32_t timestamps_ = 0;
  std::vector<std::optional<double>> host_times_;
};

std::vector<DeviceInfo> list_devices();

// Any thread may call it; submissions run one at a time.
class Device {
 public:
  static constexpr uint32_t kMaxTimed = 128;
  static constexpr uint32_t kMaxBinds = 4608;

  explicit Device(int index, const std::vector<std::string>& hidden = {});
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const DeviceInfo& info() const;
  // A buffer that nobody holds any more is given out again: the driver is slow to allocate, and a check asks for the
  // same sizes for each kind of input. Large ones go before another is made, so they never add to the peak.
  Buffer allocate(uint64_t bytes, Memory memory = Memory::Device);
  void free_spare_buffers();
  // For every use in `forms`, which agree on the format and the size. Throws PipelineRefused for one that it cannot
  // have.
  Image create_image(std::span<const vkbench_form> forms, const std::array<uint32_t, 3>& extent);
  Pipeline create_pipeline(const Program& program, const DiskCache& cache, bool with_statistics = false);
  // What the driver says of the compiled program, under the driver's own names. Empty if it says nothing.
  Statistics statistics(const Program& program, const DiskCache& cache);

  // Records, submits and waits. Returns the microseconds of each timed section, or nothing for invalid timestamps.
  std::vector<std::optional<double>> execute(const std::function<void(Commands&)>& record);

  // From now on each timed section is a submission of its own, timed by the host's clock.
  void time_on_host();
  bool times_on_host() const;

  void upload(std::span<const std::byte> data, const Buffer& to);
  void download(const Buffer& from, std::span<std::byte> data);

 private:
  Buffer create_buffer(uint64_t bytes, Memory memory);

  std::unique_ptr<DeviceState> state_;
  std::mutex allocation_;
  std::vector<Buffer> buffers_;
  Buffer staging_;
  Buffer receipt_;
  Buffer values_;
};

}  // namespace vkb::gpu
