#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "jobs/tuning/workbench.h"
#include "measure/worker.h"

namespace vkb {

// Many may check on a device at once; one that times has it alone, and goes before those that come later.
class DeviceLock {
 public:
  enum class Use : uint8_t { None, Shared, Alone };

  void change(Use& held, Use wanted);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t sharers_ = 0;
  size_t next_ticket_ = 0;
  size_t served_ticket_ = 0;
};

// How many of these cases to work on at once. `jobs` is the value of --jobs.
size_t lane_count(const DeviceInfo& device, const std::vector<Case>& cases, size_t jobs);

// Works on several cases at once, each with a worker of its own, so that one is timed while others compile or compute
// references. Their threads take turns, and give way only inside a Workbench: the database needs no lock.
class Lanes {
 public:
  // `first` has its device, and has been asked for nothing since.
  Lanes(std::unique_ptr<Worker> first, size_t count, Progress progress);
  ~Lanes();
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;

  size_t count() const { return lanes_.size(); }
  // For use outside for_each().
  Worker& worker();
  Workbench& bench();

  // Starts body(0) to body(count - 1) in that order, and rethrows the first exception.
  void for_each(size_t count, const std::function<void(Workbench&, size_t)>& body);

  // The part of the time that is left which goes to a case, where `later` is the weight of those after it.
  double share(double weight, double later, double spare = 0) const;

 private:
  class Lane;

  std::mutex turn_;
  std::unique_lock<std::mutex> outside_{turn_};
  DeviceLock device_;
  std::atomic<size_t> upsets_ = 0;  // Crashes and hangs, which may have reset the device for every worker.
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::list<Workbench> benches_;
};

}  // namespace vkb
