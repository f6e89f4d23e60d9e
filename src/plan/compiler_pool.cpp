#include "plan/compiler_pool.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/os.h"
#include "base/text.h"

namespace vkb {
namespace {

// Once a variant has overrun, the shader's others get the longest of these. One macro may be all that is endless, so
// they are still tried.
constexpr double kShareOfTimeout = 0.1;
constexpr double kLeastSeconds = 1;
constexpr double kTimesSlowest = 4;
// Unless so many have overrun, and none has compiled.
constexpr size_t kHopelessOverruns = 16;

}  // namespace

CompilerSettings& compiler_settings() {
  static CompilerSettings settings;
  return settings;
}

double CompilerPool::Record::allowed_seconds() const {
  const double timeout = compiler_settings().timeout_seconds;
  if (overruns == 0) return timeout;
  const double shortened =
      std::min(timeout, std::max({kShareOfTimeout * timeout, kLeastSeconds, kTimesSlowest * slowest_seconds}));
  if (has_compiled) return shortened;
  return overruns >= kHopelessOverruns ? 0 : std::min(shortened, compiler_settings().deadline - now_seconds());
}

Compiled CompilerPool::compile(const CompileJob& job) {
  std::unique_lock lock(mutex_);
  // More processes than cores would only spend each other's time.
  returned_.wait(lock, [&] { return lent_ < core_count(); });
  if (idle_.empty()) idle_.emplace_back(compiler_settings().program);
  CompilerProcess process = std::move(idle_.back());
  idle_.pop_back();
  ++lent_;
  lock.unlock();

  const auto give_back = [this](CompilerProcess* lent) {
    const std::scoped_lock guard(mutex_);
    idle_.push_back(std::move(*lent));
    --lent_;
    returned_.notify_one();
  };
  const std::unique_ptr<CompilerProcess, decltype(give_back)> loan(&process, give_back);
  return compile_in(*loan, job);
}

Compiled CompilerPool::compile_in(CompilerProcess& process, const CompileJob& job) {
  std::unique_lock lock(mutex_);
  Record& record = records_[job.source_hash];
  const double seconds = record.allowed_seconds();
  const std::string others = counted(record.overruns, "other variant") + " overran";
  lock.unlock();
  if (seconds <= 0) return {compile_timeout(job, fmt::format("before this variant: {}, and none compiled", others))};

  CompilerProcess::Attempt attempt = process.compile(job, seconds);
  Outcome& outcome = attempt.compiled.outcome;
  if (outcome.status == Status::Timeout && seconds < compiler_settings().timeout_seconds)
    outcome.reason += fmt::format(", which is less than --timeout since {}", others);
  lock.lock();
  if (attempt.overran) ++record.overruns;
  if (outcome.ok()) {
    record.has_compiled = true;
    record.slowest_seconds = std::max(record.slowest_seconds, attempt.seconds);
  }
  return std::move(attempt.compiled);
}

void CompilerPool::note_cached(const CompileJob& job) {
  const std::scoped_lock lock(mutex_);
  records_[job.source_hash].has_compiled = true;
}

}  // namespace vkb
