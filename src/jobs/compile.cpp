#include "base/json.h"
#include "base/text.h"
#include "jobs/jobs.h"
#include "jobs/tuning/console.h"
#include "jobs/tuning/trials.h"
#include "output/results_json.h"
#include "output/results_text.h"
#include "output/table.h"
#include "store/staleness.h"

namespace vkb {
namespace {

struct CompiledVariant {
  Measured variant;
  std::vector<Statistics> passes = {};
};

std::vector<CompiledVariant> compile_all(Worker& worker, Workbench& bench, const std::vector<Measured>& variants,
                                         const Case& shape) {
  std::vector<CompiledVariant> all;
  std::vector<Plan> plans;
  for (Candidate& candidate : bench.plan(variants, shape)) {
    all.push_back({candidate});
    if (candidate.outcome.ok()) plans.push_back(std::move(candidate.plan));
  }
  const std::vector<Built> built = plans.empty() ? std::vector<Built>() : worker.build(plans);
  for (auto next = built.begin(); CompiledVariant& one : all) {
    if (!one.variant.outcome.ok()) continue;
    one.variant.outcome = next->outcome;
    one.passes = next++->passes;
  }
  return all;
}

Json compiled_json(const CompiledVariant& one) {
  const Measured& variant = one.variant;
  Json json{{"kernel", variant.kernel->name},          {"config", variant.config},
            {"precision", name_of(variant.precision)}, {"status", name_of(variant.outcome.status)},
            {"reason", variant.outcome.reason},        {"statistics", one.passes}};
  if (const auto use = register_use(one.passes))
    json.update({{"registers", use->registers},
                 {"spilled", use->spilled},
                 {"occupancy", use->occupancy ? Json(*use->occupancy) : Json()}});
  return json;
}

std::string compiled_text(const Case& shape, const std::vector<CompiledVariant>& all) {
  Table table({"variant", "?class", ">registers", ">spilled", ">occupancy", "problem"});
  for (const auto& [variant, passes] : all) {
    const auto use = register_use(passes);
    table.add({variant.label(), name_of(variant.precision), use ? std::to_string(use->registers) : "",
               use ? std::to_string(use->spilled) : "", use && use->occupancy ? std::to_string(*use->occupancy) : "",
               variant.outcome.ok() ? "" : name_of(variant.outcome.status) + ": " + variant.outcome.reason});
  }
  table.drop_empty_columns();
  return fmt::format("\n{}\n\n{}", shape.text(), all.empty() ? "No variant is legal here.\n" : table.text());
}

}  // namespace

ExitCode compile_kernels(const CompileOptions& options) {
  const std::vector<KernelPtr> kernels = options.kernels.kernels();
  const Overrides overrides =
      options.kernels.overrides(kernels, options.cases.select("standard", options.kernels.ops()).cases());
  const auto worker = options.common.open_worker(false);
  const DeviceInfo& device = worker->device();
  Workbench bench(*worker, options.common.jobs.value_or(0));
  size_t combinations = 1;
  for (const auto& [name, values] : overrides) combinations = std::min(combinations * values.size(), kMaxBudget);

  Json results = Json::array();
  std::string text = device_title(device) + "\n";
  std::map<Status, size_t> counts;
  bool has_registers = false;
  for (const Case& shape : options.cases.select("standard", options.kernels.ops(), &device).cases()) {
    print_status(shape.text());
    std::vector<Measured> variants;
    for (const KernelPtr& kernel : kernels) {
      if (kernel->op != shape.op()) continue;
      // Without a budget, the parameters that --set leaves out keep their defaults.
      Overrides values = overrides;
      if (!options.budget && !overrides.empty())
        values.merge(only_values_of(Variants(kernel, shape, device, overrides).default_config()));
      std::ranges::move(sample_field(Field({kernel}, shape, device, values), options.common.question(shape),
                                     options.common.precision(), options.budget.value_or(combinations)),
                        std::back_inserter(variants));
    }
    const std::vector<CompiledVariant> all = compile_all(*worker, bench, variants, shape);
    Json& listed = results.emplace_back(Json{{"case", shape.text()}, {"variants", Json::array()}})["variants"];
    for (const CompiledVariant& one : all) {
      listed.push_back(compiled_json(one));
      ++counts[one.variant.outcome.status];
      has_registers = has_registers || register_use(one.passes);
    }
    text += compiled_text(shape, all);
  }
  print_result(options.common.json ? json_document({{"device", device_json(device)}, {"results", results}}) : text);
  if (!has_registers && counts[Status::Ok] > 0) print_note("This driver does not report registers.");
  const size_t failures = counts[Status::CompileError] + counts[Status::Crashed] + counts[Status::Timeout];
  if (failures + counts[Status::Ok] == 0)
    throw check_error("no variant is legal on this device, so nothing was compiled");
  return failures > 0 ? ExitCode::CheckFailed : ExitCode::Done;
}

}  // namespace vkb
