#include "measure/memory_check.h"

#include <cstring>

#include "base/error.h"
#include "measure/watchdog.h"
#include "plan/instrument.h"

namespace vkb {
namespace {

std::string pass_title(const Plan& plan, size_t pass) {
  return fmt::format("pass {} ({})", pass + 1, plan.passes[pass].shader);
}

// Each pass binds its check buffer last, as scratch that starts at zero.
struct CheckedPlan {
  // Throws an input error that says why the plan cannot be instrumented.
  CheckedPlan(const Plan& plain, const DeviceInfo& device) : plan(plain) {
    for (size_t i = 0; i < plan.passes.size(); ++i) {
      Pass& pass = plan.passes[i];
      if (std::ssize(pass.bindings) >= device.property("max_bindings"))
        throw input_error("{} leaves the device no binding to spare", pass_title(plan, i));
      const InstrumentedProgram& program = programs.emplace_back(pass.program, device);
      // No manifest can give a buffer this name.
      const std::string name = fmt::format("the check of pass {}", i + 1);
      pass.program = program.program();
      pass.bindings.push_back(name);
      plan.scratch[name] = program.check_buffer_bytes();
      plan.zeroed.insert(name);
    }
  }

  Plan plan;
  std::vector<InstrumentedProgram> programs;
};

// One pass's part of a run.
struct PassReport {
  std::vector<InstrumentedProgram::BoundBuffer> bound;
  gpu::Buffer on_device;
  size_t first_word = 0;  // Among the words of all the passes.
};

Outcome memory_unchecked(std::string_view cause) {
  return {Status::Skipped, fmt::format("its memory accesses cannot be checked: {}", cause)};
}

Outcome run_checked(gpu::Device& device, Workspace& workspace, const Plan& plain, const CheckedPlan& checked,
                    std::optional<double> limit) {
  const Workspace::Setup setup = workspace.set_up(checked.plan);
  const auto copies = working_copies(plain);
  std::vector<PassReport> reports(plain.passes.size());
  std::vector<uint32_t> words;
  for (size_t i = 0; i < reports.size(); ++i) {
    for (const std::string& name : plain.passes[i].bindings) {
      if (name.empty()) {
        reports[i].bound.push_back({"its uniform values", plain.passes[i].program.form(reports[i].bound.size()).bytes});
      } else {
        reports[i].bound.push_back({name, setup.buffers.at(copies.contains(name) ? copies.at(name) : name).data_bytes});
      }
    }
    const std::vector<uint32_t> blank = checked.programs[i].blank_report(reports[i].bound);
    const GuardedBuffer& buffer = setup.buffers.at(checked.plan.passes[i].bindings.back());
    reports[i].on_device = buffer.whole.slice(0, blank.size() * sizeof(uint32_t));
    reports[i].first_word = words.size();
    words.insert(words.end(), blank.begin(), blank.end());
  }

  const gpu::Buffer exchange = device.allocate(words.size() * sizeof(uint32_t), gpu::Memory::Host);
  const auto on_host = [&](const PassReport& report) {
    return exchange.slice(report.first_word * sizeof(uint32_t), report.on_device.size);
  };
  std::memcpy(exchange.host, words.data(), exchange.size);
  const auto start_reports = [&](gpu::Commands& commands) {
    commands.full_barrier();
    for (const PassReport& report : reports) commands.copy(on_host(report), report.on_device);
    commands.full_barrier();
  };
  if (limit) {
    const double seconds = estimate_seconds(device, workspace, checked.plan, *limit, start_reports);
    // No finding is read from those runs, so nothing tells whether they wrote to an input.
    workspace.restore_inputs();
    if (seconds > *limit) return memory_unchecked(too_long(seconds).reason);
  }
  device.execute([&](gpu::Commands& commands) {
    workspace.reset(commands, checked.plan, setup.buffers);
    start_reports(commands);
    workspace.bind(commands, setup, setup.buffers).run();
    commands.full_barrier();
    for (const PassReport& report : reports) commands.copy(report.on_device, on_host(report));
  });
  std::memcpy(words.data(), exchange.host, exchange.size);

  for (size_t i = 0; i < reports.size(); ++i) {
    const auto finding = checked.programs[i].finding(std::span(words).subspan(reports[i].first_word), reports[i].bound);
    if (!finding) continue;
    // A stray write was redirected to the start of its buffer, which may be an input.
    workspace.restore_inputs();
    return {Status::Wrong, fmt::format("{} {}", pass_title(plain, i), *finding)};
  }
  return {};
}

}  // namespace

Plan instrumented(const Plan& plan, const DeviceInfo& device) {
  try {
    return CheckedPlan(plan, device).plan;
  } catch (const Error&) {
    return plan;
  }
}

Outcome check_memory(gpu::Device& device, Pipelines& pipelines, Workspace& workspace, const Plan& plan,
                     std::optional<double> limit) {
  std::optional<CheckedPlan> checked;
  try {
    checked.emplace(plan, device.info());
  } catch (const Error& error) {
    return memory_unchecked(error.what());
  }
  try {
    pipelines.prepare({checked->plan});
    return run_checked(device, workspace, plan, *checked, limit);
  } catch (const gpu::PipelineRefused& refusal) {
    return memory_unchecked(refusal.what());
  }
}

}  // namespace vkb
