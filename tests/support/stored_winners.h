#pragma once

#include "devices.h"
#include "inline_kernel.h"
#include "jobs/tables/assembly.h"
#include "jobs/tables/open_tables.h"
#include "jobs/tables/probes.h"
#include "ops/registry.h"
#include "output/table_formats.h"
#include "sandbox.h"

namespace vkb::test {

// Fills a database as runs on other machines would have, and exports it. Nothing runs.
class StoredWinners : public Sandbox {
 protected:
  static constexpr const char* kTuned = "SUM_ROWS(ne=[1024,8,1,1])";

  static std::string rows(int64_t length, int64_t count = 8) {
    return fmt::format("SUM_ROWS(ne=[{},{},1,1])", length, count);
  }

  // Variants with an ID from 100 are of the f16 class, and from 200 of i8. Those that end in 7 need zeroed scratch.
  static KernelPtr row_kernel() {
    return inline_kernel(
        "precision = \"ID >= 200 ? 'i8' : ID >= 100 ? 'f16' : 'f32'\"\nconstraints = ['ne[0] % 4 == 0']\n"
        "params.ID = { values = [1], spec_id = 0 }\nscratch.sums = { bytes = '4 * ne[1]', zeroed = true }\n"
        "scratch.spare = '4 * ne[1]'\n[[pass]]\nshader = 'inline.comp'\n"
        "bind = ['src0', 'dst', \"ID % 10 == 7 ? 'sums' : 'spare'\"]\ngroups = 'ne[1] * ne[2] * ne[3]'\n"
        "push = [{ u32 = 'ne[0]' }, { f32 = '1.0 / ne[0]' }]\n",
        "layout(local_size_x = 128) in;\nlayout(constant_id = 0) const uint id = 0;\n"
        "layout(binding = 1) buffer B { uint words[]; };\nvoid main() { words[0] = id; }");
  }

  // Its second pass gives each workgroup ID rows, whole or in pieces. The groups of its first follow no tile.
  static KernelPtr tiled_kernel(const std::string& pieces = "1") {
    return inline_kernel(
        "params.ID = { values = [1], spec_id = 0 }\n"
        "[[pass]]\nshader = 'inline.comp'\nbind = ['dst']\ngroups = 'ne[1]'\n"
        "[[pass]]\nshader = 'inline.comp'\nbind = ['src0', 'dst']\ngroups = 'ceil_div(ne[1], ID) * " +
            pieces + "'\n",
        "layout(constant_id = 0) const uint id = 0;\nvoid main() {}");
  }

  static DeviceInfo gpu(int64_t id, int64_t lanes = 32, const std::string& driver = "1.0") {
    DeviceInfo device = with_subgroups_of(lanes, minimal_gpu());
    device.name = "GPU " + std::to_string(id);
    device.properties["device_id"] = id;
    device.driver_version = driver;
    return device;
  }

  void start_run(const DeviceInfo& device) {
    database_->select(device_ = device);
    database_->begin_run("run", {});
  }

  Measured variant(int64_t id, double time_us = 1) const {
    return {kernel_, {{"ID", id}}, kPrecisions.at(std::min<size_t>(id / 100, 2)), {.samples_us = {time_us}}};
  }

  void crown(const Measured& winner, const std::string& case_text = kTuned, bool with_range = true) {
    const Question question{parse_case(case_text)};
    database_->record(question, Stage::Confirm, winner);
    database_->record(question, winner.precision, {winner, winner, std::nullopt, ""});
    if (!with_range) return;
    VerifiedRange range;
    for (const Probe& probe : range_probes(winner, question.shape, device_, compiler_)) {
      if (probe.in_range) range.push_back(probe.shape);
    }
    TableRows(*database_).add_range(question.shape, winner, range, {});
  }

  void fail(Measured failed, const std::string& case_text) {
    failed.outcome = {Status::Wrong, "wrong"};
    database_->record({parse_case(case_text)}, Stage::Verify, failed);
  }

  std::string exported(const std::string& name = "tuning.table") {
    return write(name, table_export(assemble_table(*database_, TableRequest{})));
  }

  void start_database(const std::string& name) { database_ = std::make_unique<Database>(path(name)); }

  // "ID=1 exact", or "none". Unverified matches are allowed.
  static std::string answer(const std::vector<std::string>& tables, const DeviceInfo& device,
                            const std::string& case_text = kTuned, uint32_t flags = 0) {
    const OpenTables open(tables, device);
    const auto plan = open.find(case_text, flags | VKBENCH_ALLOW_UNVERIFIED);
    return plan ? std::string(plan->config) + " " + vkbench_match_name(plan->match) : "none";
  }

  KernelPtr kernel_ = row_kernel();
  std::unique_ptr<Database> database_ = std::make_unique<Database>(database_file());
  DeviceInfo device_;
  Compiler compiler_;
};

}  // namespace vkb::test
