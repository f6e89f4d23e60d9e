#pragma once

#include <filesystem>
#include <memory>

#include "base/choose_device.h"
#include "base/os.h"
#include "measure/runner.h"

namespace vkb {

struct WorkerOptions {
  std::filesystem::path executable = executable_path();
  size_t jobs = 0;
  double timeout_seconds = 0;  // For one request on one variant; 0 for the device's default.
  bool timing = true;
  bool is_alone = true;  // No other worker has the device, so it may heat that between requests.
};

// What this process takes away from every device. Set it before any is listed.
std::vector<std::string>& hidden_features();

// A Runner whose device lives in another process, which is replaced whenever a variant hangs or kills it.
class Worker final : public Runner {
 public:
  explicit Worker(WorkerOptions options = {});
  ~Worker() override;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  std::vector<DeviceInfo> list_devices();
  // A change holds from the next start.
  WorkerOptions& options();
  void open(const DeviceInfo& device);
  // Any request does this where it is needed.
  void start();
  bool has_started() const;
  // The part of load() that needs no device.
  void draw(const Problem& problem);
  bool has_loaded(const Problem& problem) const;

  const DeviceInfo& device() const override;
  void load(const Problem& problem) override;
  void prepare(const std::vector<const Plan*>& plans) override;
  Outcome check(const Plan& plan, const CheckRequest& request) override;
  Outcome time(const Plan& plan, const TimingRequest& request) override;

  Ceilings ceilings();
  // Creates their pipelines, and runs nothing.
  std::vector<Built> build(const std::vector<Plan>& plans);
  // While the device is shared, the worker heats it only when no other program is working on it.
  void share_device(bool shared);
  Outcome evaluate(const Plan& plan, const std::string& case_text, const std::filesystem::path& inputs,
                   const std::filesystem::path& output);

 private:
  class Link;
  std::unique_ptr<Link> link_;
};

// The argument that makes the vkbench executable a worker.
inline constexpr const char* kWorkerArgument = "--internal-worker";

// Answers the parent's requests until the parent goes away.
[[noreturn]] void serve_as_worker();

}  // namespace vkb
