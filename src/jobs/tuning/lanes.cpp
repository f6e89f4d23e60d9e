#include "jobs/tuning/lanes.h"

#include <algorithm>

#include "base/parallel.h"
#include "ops/registry.h"
#include "plan/own_ops.h"

namespace vkb {
namespace {

using Use = DeviceLock::Use;

constexpr size_t kCoresPerLane = 3;
constexpr size_t kMostLanes = 6;

}  // namespace

void DeviceLock::change(Use& held, Use wanted) {
  if (held == wanted) return;
  std::unique_lock lock(mutex_);
  if (held == Use::Shared) --sharers_;
  if (held == Use::Alone) ++served_ticket_;
  changed_.notify_all();
  if (wanted != Use::None) {
    const size_t ticket = next_ticket_++;
    changed_.wait(lock, [&] { return ticket == served_ticket_ && (wanted == Use::Shared || sharers_ == 0); });
  }
  if (wanted == Use::Shared) {
    ++sharers_;
    ++served_ticket_;
    changed_.notify_all();
  }
  held = wanted;
}

size_t lane_count(const DeviceInfo& device, const std::vector<Case>& cases, size_t jobs) {
  // Any other shares its memory and its power with the cores, whose work would show in its times.
  if (device.type != "discrete") return 1;
  double largest = 0;
  for (const Case& shape : cases) {
    // Its reference may be a program that uses the device.
    if (defining_kernel(shape.op())) return 1;
    largest = std::max(largest, static_cast<double>(tensor_bytes(shape)));
  }
  // References, ranges and neighbours are some times larger; cold timing takes 2 GiB of the device.
  const auto fitting = [&](double bytes, double fixed_gib) {
    return static_cast<size_t>(bytes / 2 / (fixed_gib * (1 << 30) + 6 * largest));
  };
  return std::max<size_t>(1, std::min({kMostLanes, cases.size(), (jobs > 0 ? jobs : core_count()) / kCoresPerLane,
                                       fitting(static_cast<double>(device.property("memory_bytes")), 2.5),
                                       fitting(static_cast<double>(free_memory_bytes()), 1)}));
}

class Lanes::Lane final : public Runner {
 public:
  Lane(Lanes& lanes, std::unique_ptr<Worker> worker) : lanes_(lanes), worker_(std::move(worker)) {}

  Worker& worker() { return *worker_; }
  void leave_device() { lanes_.device_.change(held_, Use::None); }

  const DeviceInfo& device() const override { return worker_->device(); }
  void aside(const std::function<void()>& work) override { off_turn(Use::None, work); }

  void load(const Problem& problem) override {
    start();
    if (worker_->has_loaded(problem)) return;
    aside([&] { worker_->draw(problem); });
    start();
    off_turn(Use::Shared, [&] { worker_->load(problem); });
  }

  void prepare(const std::vector<const Plan*>& plans) override {
    if (plans.empty()) return;
    start();
    aside([&] { worker_->prepare(plans); });
  }

  Outcome check(const Plan& plan, const CheckRequest& request) override {
    const auto run = [&] { return worker_->check(plan, request); };
    // A lane that has the device keeps it, since screening times each variant after its check.
    const Outcome outcome = run_variant(std::max(held_, Use::Shared), run);
    // In company, a run may seem too long or too large.
    const bool doubtful = outcome.status == Status::Skipped && held_ == Use::Shared && lanes_.count() > 1;
    return doubtful ? run_variant(Use::Alone, run) : outcome;
  }

  Outcome time(const Plan& plan, const TimingRequest& request) override {
    return run_variant(Use::Alone, [&] { return worker_->time(plan, request); });
  }

 private:
  void off_turn(Use use, const std::function<void()>& work) {
    lanes_.turn_.unlock();
    const auto take_turn = [](std::mutex* turn) { turn->lock(); };
    const std::unique_ptr<std::mutex, decltype(take_turn)> absence(&lanes_.turn_, take_turn);
    lanes_.device_.change(held_, use);
    work();
  }

  // Alone, since a worker begins by holding its timestamps against the host's clock.
  void start() {
    if (worker_->has_started() && upsets_seen_ == lanes_.upsets_) return;
    off_turn(Use::Alone, [&] {
      if (upsets_seen_ != lanes_.upsets_) worker_->open(device());
      upsets_seen_ = lanes_.upsets_;
      worker_->start();
    });
  }

  Outcome run_variant(Use use, const std::function<Outcome()>& run) {
    Outcome outcome;
    const auto is_upset = [&] { return outcome.status == Status::Crashed || outcome.status == Status::Timeout; };
    const auto attempt = [&] {
      outcome = run();
      if (is_upset()) ++lanes_.upsets_;
    };
    off_turn(use, attempt);
    if (!is_upset()) return outcome;
    // Once the others' runs have ended. Where one of them failed too, either may be to blame for both.
    off_turn(Use::Alone, [&] {
      if (lanes_.upsets_ > upsets_seen_ + 1) attempt();
    });
    return outcome;
  }

  Lanes& lanes_;
  std::unique_ptr<Worker> worker_;
  Use held_ = Use::None;
  size_t upsets_seen_ = 0;
};

Lanes::Lanes(std::unique_ptr<Worker> first, size_t count, Progress progress) {
  first->options().is_alone = count == 1;
  lanes_.push_back(std::make_unique<Lane>(*this, std::move(first)));
  benches_.emplace_back(*lanes_.back(), worker().options().jobs, std::move(progress));
  while (lanes_.size() < count) {
    auto other = std::make_unique<Worker>(worker().options());
    other->open(worker().device());
    lanes_.push_back(std::make_unique<Lane>(*this, std::move(other)));
    benches_.emplace_back(*lanes_.back(), bench());
  }
}

Lanes::~Lanes() = default;

Worker& Lanes::worker() { return lanes_.front()->worker(); }
Workbench& Lanes::bench() { return benches_.front(); }

void Lanes::for_each(size_t count, const std::function<void(Workbench&, size_t)>& body) {
  lanes_.front()->leave_device();
  size_t next = 0;
  std::exception_ptr failure;
  const auto work = [&](size_t lane) {
    const std::scoped_lock turn(turn_);
    try {
      while (next < count && !failure) body(*std::next(benches_.begin(), static_cast<ptrdiff_t>(lane)), next++);
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
    lanes_[lane]->leave_device();
  };
  outside_.unlock();
  parallel_for(lanes_.size(), work, lanes_.size());
  outside_.lock();
  if (failure) std::rethrow_exception(failure);
}

double Lanes::share(double weight, double later, double spare) const {
  const double whole = std::max(weight, (weight + later) / static_cast<double>(count())) + spare;
  return whole > 0 ? weight / whole : 1;
}

}  // namespace vkb
