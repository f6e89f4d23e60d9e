#include "jobs/tuning/workbench.h"

#include "base/os.h"
#include "base/parallel.h"
#include "ops/registry.h"
#include "search/confirm.h"

namespace vkb {
namespace {

class Stopwatch {
 public:
  explicit Stopwatch(double& total) : total_(total) {}
  ~Stopwatch() { total_ += now_seconds() - start_; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  double& total_;
  double start_ = now_seconds();
};

}  // namespace

Workbench::Workbench(Runner& runner, size_t jobs, Progress progress)
    : runner_(runner), jobs_(jobs > 0 ? jobs : core_count()), progress_(std::move(progress)) {}

Workbench::Workbench(Runner& runner, const Workbench& other)
    : runner_(runner),
      jobs_(other.jobs_),
      progress_(other.progress_),
      compiler_(other.compiler_),
      phases_(other.phases_) {}

void Workbench::compile_aside(const std::function<void()>& work) {
  const Stopwatch watch(phases_->compile);
  runner_.aside(work);
}

std::vector<Candidate> Workbench::plan(const std::vector<Measured>& variants, const Case& shape) {
  std::map<KernelPtr, Variants> spaces;
  for (const Measured& variant : variants) spaces.try_emplace(variant.kernel, variant.kernel, shape, device());
  std::vector<Candidate> candidates(variants.size());
  const auto plan_one = [&](size_t i) {
    const Measured& variant = variants[i];
    Planned planned = make_plan(spaces.at(variant.kernel), variant.config, *compiler_);
    candidates[i] = {{variant.kernel, variant.config, variant.precision, planned.outcome}, std::move(planned.plan)};
  };
  if (!variants.empty()) compile_aside([&] { parallel_for(variants.size(), plan_one, jobs_); });
  return candidates;
}

void Workbench::prepare(const std::vector<Plan>& plans) {
  const Stopwatch watch(phases_->compile);
  std::vector<const Plan*> pointers;
  for (const Plan& plan : plans) pointers.push_back(&plan);
  runner_.prepare(pointers);
}

std::vector<Candidate> Workbench::build(const std::vector<Measured>& variants, const Case& shape) {
  std::vector<Candidate> candidates = plan(variants, shape);
  std::vector<Plan> plans;
  for (const Candidate& candidate : candidates) {
    if (candidate.outcome.ok()) plans.push_back(candidate.plan);
  }
  prepare(plans);
  return candidates;
}

void Workbench::load(const Problem& problem) {
  const Stopwatch watch(phases_->reference);
  runner_.load(problem);
}

Outcome Workbench::check(const Problem& problem, const Plan& plan, const CheckRequest& request) {
  load(problem);
  const Stopwatch watch(phases_->verify);
  return runner_.check(plan, request);
}

Outcome Workbench::time(const Problem& problem, const Plan& plan, const TimingRequest& request) {
  load(problem);
  const Stopwatch watch(phases_->time);
  return runner_.time(plan, request);
}

std::vector<Outcome> Workbench::time_in_rounds(const Problem& problem, const std::vector<const Plan*>& plans,
                                               CacheMode cache, size_t rounds, uint64_t seed) {
  return run_rounds(
      plans.size(), rounds, seed,
      [&](size_t i, uint32_t batch) { return time(problem, *plans[i], {.cache = cache, .batch = batch}); },
      [&](const std::function<void()>& block) { runner_.aside(block); });
}

Problem ordinary_problem(const Case& shape, uint64_t seed) {
  return {shape.text(), find_op(shape.op()).input_kinds().front().name, seed};
}

}  // namespace vkb
