// neighbours_holdout DATABASE: leaves each tuned shape out of the table in turn, and prints how much slower than its
// own winner the one is that it is lent. Tuning a shape times its neighbours' winners too, so this needs no GPU.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/statistics.h"
#include "jobs/tables/assembly.h"
#include "jobs/tables/open_tables.h"
#include "ops/registry.h"
#include "output/table_formats.h"

namespace {

using namespace vkb;

struct Tally {
  size_t timed = 0;
  size_t untimed = 0;
  double log_sum = 0;
  double worst = 0;
};

std::string table_without(lookup::Contents contents, const std::string& case_text) {
  for (lookup::Section& section : contents.sections) {
    for (lookup::Family& family : section.families)
      std::erase_if(family.entries, [&](const lookup::Entry& entry) { return entry.tuned_case == case_text; });
    std::erase_if(section.families, [](const lookup::Family& family) { return family.entries.empty(); });
  }
  return table_export(contents);
}

std::optional<double> screened_time(const std::vector<Measured>& screened, const vkbench_plan& plan) {
  std::optional<double> latest;
  for (const Measured& one : screened) {
    if (one.outcome.ok() && one.kernel->name == plan.kernel && to_text(one.config) == plan.config)
      latest = median(one.outcome.samples_us);
  }
  return latest;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 || !std::filesystem::exists(argv[1])) throw input_error("give a results database");
  Database database(argv[1]);
  const DeviceInfo device = database.devices().at(0);
  const lookup::Contents contents = assemble_table(database, {.trust_other_compilers = true});
  database.select(device);
  const TemporaryFolder folder;
  const std::string path = (folder / "table").string();
  std::map<std::string, Tally> tallies;
  for (const std::string& case_text : database.screened_cases()) {
    const Question question{parse_case(case_text)};
    const std::vector<Measured> screened = database.screened(question);
    write_file(path, table_without(contents, question.shape.text()));
    const OpenTables open({path}, device);
    for (const bool f16 : {false, true}) {
      const auto own = database.best(question, f16 ? Precision::F16 : Precision::F32);
      const auto lent = open.find(case_text, VKBENCH_ALLOW_ZEROED_SCRATCH | (f16 ? VKBENCH_ALLOW_F16 : 0));
      if (!own || !lent) continue;
      Tally& tally = tallies[question.shape.op() + (f16 ? " f16" : " f32")];
      const auto time = screened_time(screened, *lent);
      ++(time ? tally.timed : tally.untimed);
      if (!time) continue;
      const double slowdown = *time / median(own->winner.outcome.samples_us);
      tally.log_sum += std::log(slowdown);
      tally.worst = std::max(tally.worst, slowdown);
    }
  }
  for (const auto& [name, tally] : tallies) {
    if (tally.timed == 0) continue;
    fmt::print("{}: {:.3f} in the geometric mean of {} shapes, {:.2f} at worst; {} more never timed\n", name,
               std::exp(tally.log_sum / static_cast<double>(tally.timed)), tally.timed, tally.worst, tally.untimed);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
