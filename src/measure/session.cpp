#include "measure/session.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/parallel.h"
#include "measure/memory_check.h"
#include "measure/sampling.h"
#include "measure/timer_check.h"
#include "ops/registry.h"
#include "ops/tensor_files.h"
#include "plan/instrument.h"
#include "plan/own_ops.h"
#include "plan/planner.h"

namespace vkb {
namespace {

constexpr uint32_t kMaxBatch = 1000;
// Of a run under the memory checks, against a plain one.
constexpr double kMostCheckSlowdown = 1000;

}  // namespace

Session::Session(int device_index, size_t jobs, bool timing, const std::vector<std::string>& hidden, bool is_alone)
    : device_(device_index, hidden), pipelines_(device_, jobs), streams_(device_, pipelines_) {
  // Later, another worker's checks could upset the comparison of the clocks.
  if (timing || !is_alone) ensure_timer();
  if (!timing) return;
  // On a CPU, heating would only take cores from the compiler.
  if (device_.info().is_cpu()) return;
  heater_ = std::make_unique<Heater>(device_, pipelines_, is_alone);
  // The host's clock is too coarse for the canary.
  if (!device_.times_on_host()) clock_ = std::make_unique<ClockGuard>(*heater_);
}

void Session::ensure_timer() {
  if (!std::exchange(has_timer_, true)) choose_timer(device_, pipelines_);
}

double Session::run_seconds(const Plan& plan) {
  // No GPU needs long for less.
  constexpr double much_work = 1e9;
  const Cost cost = op_->cost(parse_case(problem_.case_text));
  if (std::isinf(longest_run_) || cost.flops + 10 * cost.bytes < much_work) return 0;
  std::string key = problem_.case_text;
  for (const Pass& pass : plan.passes) key += pass.program.key();
  if (durations_.contains(key)) return durations_.at(key);
  ensure_timer();
  const double seconds = estimate_seconds(device_, *workspace_, plan, longest_run_);
  if (seconds <= longest_run_) return durations_[key] = seconds;
  // The check that would notice and mend a changed input does not follow.
  workspace_->restore_inputs();
  return seconds;
}

std::unique_lock<std::mutex> Session::hold_heater() {
  return heater_ ? heater_->hold() : std::unique_lock<std::mutex>();
}

void Session::share_device(bool shared) {
  const auto held = hold_heater();
  if (!heater_) return;
  if (clock_) clock_->ensure_hot();
  heater_->set_polite(shared);
}

void Session::draw(const Problem& problem) {
  drawn_.reset();
  verifier_.reset();
  workspace_.reset();
  problem_ = problem;
  const Case shape = parse_case(problem.case_text);
  op_ = &find_op(shape.op());
  require_fit(shape, device_.info());
  const Draw inputs_drawn{problem.input_kind, problem.seed};
  Tensors sources = make_inputs(*op_, shape, inputs_drawn);
  Reference reference = op_->expectation(shape, inputs_drawn, sources, [&](const Tensors& inputs) {
    if (!op_->has_reference()) return default_result(shape, inputs);
    return op_->reference(shape, inputs, problem.sparse ? Coverage::Sparse : Coverage::MaySample);
  });
  drawn_.emplace(std::move(sources), std::move(reference));
}

void Session::load(const Problem& problem) {
  if (!drawn_ || problem != problem_) draw(problem);
  auto [sources, reference] = *std::exchange(drawn_, std::nullopt);
  const auto held = hold_heater();
  workspace_ = std::make_unique<Workspace>(device_, pipelines_, op_->signature(parse_case(problem.case_text)),
                                           std::move(sources));
  verifier_ = std::make_unique<Verifier>(device_, pipelines_, *workspace_, std::move(reference));
}

Reference Session::default_result(const Case& shape, const Tensors& sources) {
  const Variants variants(defining_kernel(shape.op()), shape, device_.info());
  const auto failure = [&](const std::string& reason) {
    return input_error("the default configuration of {} stands in for a reference, and failed on {}: {}",
                       variants.kernel().name, shape.text(), reason);
  };
  Compiler compiler;
  const Planned planned = make_plan(variants, variants.default_config(), compiler);
  if (!planned.outcome.ok()) throw failure(planned.outcome.reason);
  const auto held = hold_heater();
  Workspace workspace(device_, pipelines_, op_->signature(shape), copy_of(sources));
  auto results = results_of(workspace, planned.plan);
  if (!results)
    throw failure(
        "part of a result was not written. Check its size and the workgroups; one that is only partly written needs "
        "`clear` or `in_place`");
  return std::move(*results);
}

std::optional<Reference> Session::results_of(Workspace& workspace, const Plan& plan) {
  const Signature& tensors = workspace.signature();
  const auto run_from = [&](uint32_t start) {
    const Workspace::Setup setup = workspace.starting_at(start, workspace.set_up(plan));
    device_.execute([&](gpu::Commands& commands) {
      workspace.reset(commands, plan, setup.buffers);
      workspace.bind(commands, setup, setup.buffers).run();
    });
    std::vector<Storage> outputs;
    for (size_t i = 0; i < tensors.result_count(); ++i) outputs.push_back(workspace.read_output(i));
    return outputs;
  };
  // Any one word may be a true result.
  const std::vector<Storage> first = run_from(kLargePositive);
  const std::vector<Storage> second = run_from(kLargeNegative);
  std::optional<Reference> results;
  for (size_t i = 0; i < tensors.result_count(); ++i) {
    const int64_t unwritten = i == 0 ? tensors.unwritten : 0;
    if (!is_written(tensors.result(i), first[i], second[i], unwritten)) return std::nullopt;
    Reference values = output_values(tensors.result(i), first[i], unwritten);
    if (results) {
      results->further.push_back(std::move(values));
    } else {
      results = std::move(values);
    }
  }
  return results;
}

void Session::prepare(std::vector<Plan> plans) {
  parallel_for(plans.size(), [&](size_t i) {
    if (plans[i].instrumented) plans[i] = instrumented(plans[i], device_.info());
  });
  pipelines_.prepare(plans);
}

Outcome Session::check(const Plan& plan, const CheckRequest& request) {
  const auto held = hold_heater();
  const double seconds = run_seconds(plan);
  if (seconds > longest_run_) return too_long(seconds);
  const auto limit = seconds * kMostCheckSlowdown > longest_run_ ? std::optional(longest_run_) : std::nullopt;
  const Tolerance tolerance = op_->tolerance(plan.precision);
  Outcome outcome = plan.instrumented ? check_memory(device_, pipelines_, *workspace_, plan, limit)
                                      : verifier_->check(plan, tolerance, request);
  if (plan.instrumented && outcome.ok() && !may_limit_loop_turns(device_.info())) {
    outcome = verifier_->judge_output(tolerance);
    if (!outcome.ok()) outcome.reason += "; in the run whose unset variables were NaN";
  }
  if (!outcome.ok()) outcome.reason += fmt::format(" [{} inputs, seed {}]", problem_.input_kind, problem_.seed);
  return outcome;
}

Outcome Session::time(const Plan& plan, const TimingRequest& request) {
  const auto held = hold_heater();
  return clock_ ? clock_->guard([&] { return sample(plan, request); }) : sample(plan, request);
}

Outcome Session::sample(const Plan& plan, TimingRequest request) {
  constexpr double shortest_on_host_us = 3000;
  if (device_.times_on_host()) request.sample_us = std::max(request.sample_us, shortest_on_host_us);
  const Workspace::Setup setup = workspace_->set_up(plan);
  const bool cold = request.cache == CacheMode::Cold;
  if (cold) streams_.prepare_flush();
  const std::vector<BufferSet> sets = workspace_->rotation(setup, request.cache);
  const bool changes_inputs = !working_copies(plan).empty();
  // Each copy is visited once: after a flush, it is cold however small; after restoring, it holds the real inputs.
  const uint32_t max_batch = cold || changes_inputs ? static_cast<uint32_t>(sets.size()) : kMaxBatch;
  Outcome timed = collect_samples(request, max_batch, [&](uint32_t batch, uint32_t count) {
    return device_.execute([&](gpu::Commands& commands) {
      std::vector<BoundPlan> bound;
      for (size_t i = 0; i < std::min<size_t>(batch, sets.size()); ++i)
        bound.push_back(workspace_->bind(commands, setup, sets[i]));
      workspace_->reset(commands, plan, sets.front());
      for (const BoundPlan& copy : bound) copy.load_images();
      // Untimed: it brings in the code and, when warm, the data.
      bound.front().dispatch();
      for (uint32_t sample = 0; sample < count; ++sample) {
        for (size_t i = 0; changes_inputs && i < bound.size(); ++i) {
          workspace_->reset_output(commands, plan, sets[i]);
          bound[i].load_images();
        }
        if (cold) streams_.flush_caches(commands);
        commands.timed([&] {
          for (uint32_t run = 0; run < batch; ++run) bound[run % bound.size()].dispatch();
        });
      }
    });
  });
  // Otherwise the next variant would be blamed.
  if (const auto problem = verifier_->inspect(setup)) return {Status::Wrong, *problem + ", while it was timed"};
  return timed;
}

Ceilings Session::ceilings() {
  const auto held = hold_heater();
  if (clock_) clock_->ensure_hot();
  try {
    const Ceilings measured = streams_.measure_ceilings();
    device_.free_spare_buffers();
    return measured;
  } catch (const gpu::OutOfMemory&) {
    return {};
  }
}

Outcome Session::evaluate(const Plan& plan, const std::string& case_text, const std::filesystem::path& inputs,
                          const std::filesystem::path& output) {
  const Case shape = parse_case(case_text);
  const Signature signature = find_op(shape.op()).signature(shape);
  require_fit(shape, device_.info());
  Workspace workspace(device_, pipelines_, signature, read_inputs(shape, inputs));
  const auto results = results_of(workspace, plan);
  if (!results) return {Status::Wrong, "on your inputs, part of the result was not written"};
  write_results(signature, *results, output);
  return {};
}

}  // namespace vkb
