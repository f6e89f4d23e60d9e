#include "base/json.h"
#include "base/statistics.h"
#include "ggml/ggml_peer.h"
#include "jobs/jobs.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"
#include "output/table.h"
#include "output/workload_text.h"
#include "search/field.h"

namespace vkb {
namespace {

struct Row {
  Case shape;
  Precision precision;
  Measured winner;
  double vkbench_us = 0;
  std::optional<double> baseline_us = {};
  std::optional<double> peer_us = {};
};

std::vector<Row> stored_rows(const PeerOptions& options, const std::vector<Case>& cases, Database& database,
                             const DeviceInfo& device) {
  std::vector<Row> rows;
  for (const Case& shape : cases) {
    const size_t before = rows.size();
    for (const Precision precision : kPrecisions) {
      if (options.common.precision().value_or(precision) != precision) continue;
      const Question question = options.common.question(shape);
      const auto choice =
          options.common.precision() ? database.best(question, precision) : database.choice(question, precision);
      if (!choice) continue;
      if (const auto stale = staleness(*choice, shape, device, database.current_kernels())) {
        print_note(fmt::format("The winner of {} is stale: {}", shape.text(), stale->reason));
      }
      rows.push_back({shape, precision, choice->winner});
    }
    if (rows.size() == before)
      throw check_error("no winner is stored for {} on {}; `vkbench run` finds one", shape.text(), device.name);
  }
  return rows;
}

// Long batches, close together: ggml's figure is a mean under sustained load, at whatever clock that allows.
void time_own_side(Workbench& bench, Database& database, Row& row) {
  std::vector<Measured> variants{row.winner};
  if (const auto baseline = baseline_of(row.shape, bench.device())) variants.push_back(*baseline);
  const Problem problem = ordinary_problem(row.shape, 1);
  std::vector<Candidate> sides = bench.build(variants, row.shape);
  for (Candidate& side : sides) {
    if (side.outcome.ok()) side.outcome = bench.check(problem, side.plan, {});
    const TimingRequest request{.samples = &side == sides.data() ? 31U : 5U, .sample_us = 10'000};
    if (side.outcome.ok()) side.outcome = bench.time(problem, side.plan, request);
  }
  if (sides[0].outcome.refutes()) {
    database.begin_run("peer", {});
    database.record({row.shape, CacheMode::Warm, problem.seed}, Stage::Verify, sides[0]);
  }
  if (!sides[0].outcome.ok()) {
    throw check_error("the stored winner {} failed on {}: {}", row.winner.label(), row.shape.text(),
                      sides[0].outcome.reason);
  }
  row.vkbench_us = median(sides[0].outcome.samples_us);
  if (sides.size() > 1 && sides[1].outcome.ok()) row.baseline_us = median(sides[1].outcome.samples_us);
}

void print_rows(const std::vector<Row>& rows, const Workload& workload, const DeviceInfo& device, bool json) {
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json listed = Json::array();
  Table table({"case", "class", "winner", ">baseline µs", ">vkbench µs", ">ggml µs", ">ratio"});
  for (const Row& row : rows) {
    const auto ratio = row.peer_us ? std::optional(*row.peer_us / row.vkbench_us) : std::nullopt;
    listed.push_back({{"case", row.shape.text()},
                      {"precision", name_of(row.precision)},
                      {"kernel", row.winner.kernel->name},
                      {"config", row.winner.config},
                      {"baseline_us", or_null(row.baseline_us)},
                      {"vkbench_us", row.vkbench_us},
                      {"peer_us", or_null(row.peer_us)},
                      {"ratio", or_null(ratio)}});
    table.add({row.shape.text(), name_of(row.precision), row.winner.kernel->name,
               row.baseline_us ? short_number(*row.baseline_us) : "", short_number(row.vkbench_us),
               row.peer_us ? short_number(*row.peer_us) : "unsupported", ratio ? fmt::format("{:.2f}x", *ratio) : ""});
  }
  const Json document{{"device", device_json(device)}, {"results", listed}};
  print_result(json ? json_document(with_workload(document, workload))
                    : fmt::format("{}; warm cache{}.\n\n{}", device_title(device),
                                  device.is_cpu() ? "; CPU timings" : "", table.text() + workload_text(workload)));
}

}  // namespace

ExitCode time_beside_peer(const PeerOptions& options) {
  options.cases.select("quick");
  const auto worker = options.common.open_worker(true);
  const DeviceInfo& device = worker->device();
  GgmlPeer ggml(options.ggml, device);
  const auto database = options.common.existing_database();
  if (!database) throw no_database(options.common.database);
  database->select(device);
  const Workload workload = options.cases.select(timing_suite(device), {}, &device);
  std::vector<Row> rows = stored_rows(options, workload.cases(), *database, device);

  Workbench bench(*worker, options.common.jobs.value_or(0));
  for (size_t i = 0; i < rows.size(); ++i) {
    Row& row = rows[i];
    print_note(fmt::format("[{}/{}] {} {}", i + 1, rows.size(), row.shape.text(), name_of(row.precision)));
    time_own_side(bench, *database, row);
    worker->share_device(true);
    row.peer_us = ggml.time_us(row.shape, row.precision);
    worker->share_device(false);
  }
  print_rows(rows, workload, device, options.common.json);
  return ExitCode::Done;
}

}  // namespace vkb
