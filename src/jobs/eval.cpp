#include "jobs/jobs.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "jobs/tuning/console.h"
#include "jobs/tuning/trials.h"
#include "ops/registry.h"
#include "ops/tensor_files.h"
#include "output/results_json.h"
#include "plan/own_ops.h"

namespace vkb {
namespace {

// In order of preference: the stored winner, unless the user chose a kernel; then each kernel's default.
std::vector<Measured> contenders(const EvalOptions& options, const Case& shape, const DeviceInfo& device,
                                 Precision precision) {
  const KernelPtr own = options.kernels.names.empty() ? defining_kernel(shape.op()) : nullptr;
  const std::vector<KernelPtr> kernels = own ? std::vector{own} : options.kernels.kernels();
  std::vector<Measured> found = Field(kernels, shape, device, options.kernels.overrides(kernels, {shape})).defaults();
  std::erase_if(found, [&](const Measured& variant) { return !serves(variant.precision, precision); });
  const auto database = options.common.existing_database();
  if (!database) return found;
  database->select(device);
  for (const Measured& known : database->known(options.common.question(shape))) {
    for (Measured& variant : found) {
      if (known.outcome.status == Status::Wrong && variant.is(known)) variant.outcome = known.outcome;
    }
  }
  if (!options.kernels.names.empty() || !options.kernels.settings.empty()) return found;
  const auto stored = database->best(options.common.question(shape), precision);
  if (!stored) return found;
  if (const auto stale = staleness(*stored, shape, device, database->current_kernels())) {
    print_note(fmt::format("Using a default: the stored winner is stale, since {}", stale->reason));
  } else {
    found.insert(found.begin(), stored->winner);
  }
  return found;
}

Measured evaluate_on_device(const EvalOptions& options, const Case& shape, Precision precision) {
  const auto worker = options.common.open_worker(false);
  Workbench bench(*worker, options.common.jobs.value_or(0));
  std::string reason = fmt::format("none is of the {} class and within its constraints", name_of(precision));
  for (const Measured& variant : contenders(options, shape, worker->device(), precision)) {
    std::vector<Candidate> built = bench.build({variant}, shape);
    if (!variant.outcome.ok()) built[0].outcome = variant.outcome;
    // A default has never been verified at this shape on this device.
    if (variant.outcome.samples_us.empty()) check_fully(bench, shape, 1, built);
    Outcome outcome = built[0].outcome;
    if (outcome.ok()) outcome = worker->evaluate(built[0].plan, shape.text(), options.inputs, options.output);
    if (outcome.ok()) return variant;
    reason = fmt::format("{}: {}: {}", variant.label(), name_of(outcome.status), outcome.reason);
    print_note("Passing over " + reason);
  }
  throw check_error("no kernel can compute {}; {}", shape.text(), reason);
}

}  // namespace

ExitCode evaluate_case(const EvalOptions& options) {
  options.kernels.kernels();
  const Case shape = options.common.stored_case(options.case_text);
  const Precision precision = options.common.precision().value_or(Precision::F32);
  Json summary{{"case", shape.text()}, {"output", options.output}};
  if (options.cpu) {
    if ((!options.kernels.names.empty() && !defining_kernel(shape.op())) || !options.kernels.settings.empty())
      throw input_error("--cpu takes no --set, and --kernel only for an op of your own");
    const Op& op = find_op(shape.op());
    const Reference reference = op.reference(shape, read_inputs(shape, options.inputs), Coverage::Complete);
    write_results(op.signature(shape), reference, options.output);
    summary.update({{"kernel", "reference"}, {"config", Json::object()}});
  } else {
    // Bad files are reported before any driver is needed.
    read_inputs(shape, options.inputs);
    const Measured used = evaluate_on_device(options, shape, precision);
    summary.update(
        {{"kernel", used.kernel->name}, {"config", used.config}, {"verified", variant_json(used).at("verified")}});
    if (!used.kernel->has_reference) print_note(weak_check_text(*used.kernel));
  }
  print_note(fmt::format("Wrote {} with {}", options.output, summary["kernel"].get<std::string>()));
  if (options.common.json) print_result(json_document(summary));
  return ExitCode::Done;
}

}  // namespace vkb
