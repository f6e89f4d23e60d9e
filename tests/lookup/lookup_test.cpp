#include <thread>

#include "base/random.h"
#include "jobs/tables/selection.h"
#include "lookup/packing.h"
#include "lookup/ready_recipe.h"
#include "lookup/stored_family.h"
#include "support/stored_winners.h"

namespace vkb::test {
namespace {

class Lookup : public StoredWinners {
 protected:
  Lookup() { start_run(gpu(1)); }

  void measure(const DeviceInfo& device, const std::array<double, 3>& times, int64_t winner) {
    start_run(device);
    for (int64_t id = 1; id <= 3; ++id) {
      database_->record({parse_case(kTuned)}, Stage::Screen, variant(id, times[id - 1]));
      database_->record({parse_case(kTuned)}, Stage::Confirm, variant(id, times[id - 1]));
    }
    crown(variant(winner, times[winner - 1]));
  }

  static vkbench_status open_status(const std::string& file) {
    const char* name = file.c_str();
    const vkbench_device device{"GPU 1", "", nullptr, 0};
    vkbench_tuning* tuning = nullptr;
    const vkbench_status status = vkbench_open(&name, 1, &device, &tuning);
    vkbench_close(tuning);
    return status;
  }
};

TEST_F(Lookup, GivesAPlanForTheVeryShapeThatWasAsked) {
  crown(variant(7, 2.5));
  const OpenTables open({exported()}, gpu(1));
  const vkbench_plan plan =
      open.find(" sum_rows( NE = [500, 3, 2, 1], type=F32 )", VKBENCH_ALLOW_ZEROED_SCRATCH).value();
  EXPECT_EQ(plan.match, VKBENCH_MATCH_NEIGHBOUR);
  EXPECT_EQ(plan.tuned_case, parse_case(kTuned).text());
  EXPECT_EQ(plan.median_us, 2.5);
  ASSERT_EQ(plan.pass_count, 1);
  const vkbench_pass& pass = plan.passes[0];
  EXPECT_THAT(pass.groups, ElementsAre(6, 1, 1));
  EXPECT_THAT(std::span(pass.push, pass.push_bytes / 4), ElementsAre(500, std::bit_cast<uint32_t>(0.002F)));
  EXPECT_THAT(std::span(pass.constant_values, pass.constant_count), ElementsAre(7));
  EXPECT_THAT(std::span(pass.bindings, pass.binding_count),
              ElementsAre(testing::FieldsAre(VKBENCH_SOURCE, 0), testing::FieldsAre(VKBENCH_RESULT, 0),
                          testing::FieldsAre(VKBENCH_SCRATCH, 0)));
  EXPECT_THAT(std::span(plan.scratch, plan.scratch_count), ElementsAre(testing::FieldsAre(12, 1, 0)));
  EXPECT_EQ(pass.spirv[0], 0x07230203);
}

TEST_F(Lookup, ServesOnlyWithinTheVerifiedRangeAndTheKernelsConstraints) {
  crown(variant(1));
  crown(variant(2), rows(65536), false);
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1)), "ID=1 exact");
  for (const std::string& inside : {rows(256), rows(4096), rows(1024, 2), rows(1000, 32)})
    EXPECT_EQ(answer({table}, gpu(1), inside), "ID=1 neighbour") << inside;
  for (const std::string& outside :
       {rows(252), rows(4100), rows(1024, 1), rows(1024, 33), rows(1025), rows(4096, 32), rows(65540),
        std::string("SUM_ROWS(ne=[1024,8,1,1],permute=1)"), std::string("SOFT_MAX")}) {
    EXPECT_EQ(answer({table}, gpu(1), outside), "none") << outside;
  }
  EXPECT_EQ(answer({table}, gpu(1), rows(65536)), "ID=2 exact");
}

TEST_F(Lookup, ARangeReachesAsFarAsAConstraintAllows) {
  const KernelPtr kernel = inline_kernel("constraints = ['ne[1] > 8']" + inline_pass());
  crown({kernel, {}, Precision::F32, {.samples_us = {1}}}, rows(1024, 16));
  const OpenTables tables({exported()}, gpu(1));
  EXPECT_TRUE(tables.find(rows(1024, 9), 0));
  EXPECT_FALSE(tables.find(rows(1024, 8), 0));
}

TEST_F(Lookup, TheNearestShapeIsNearestByRatio) {
  crown(variant(1), rows(1024));
  crown(variant(2), rows(2048));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1), rows(1408)), "ID=1 neighbour");
  EXPECT_EQ(answer({table}, gpu(1), rows(1472)), "ID=2 neighbour");
}

TEST_F(Lookup, AWinnerForOneRowServesMoreOnlyIfItIsMuchNearer) {
  kernel_ = tiled_kernel();
  crown(variant(32), rows(1024, 1));
  crown(variant(33), rows(2048, 4));
  crown(variant(34), rows(16384, 1));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1), rows(2048, 1)), "ID=32 neighbour");
  EXPECT_EQ(answer({table}, gpu(1), rows(1024, 2)), "ID=33 neighbour");
  EXPECT_EQ(answer({table}, gpu(1), rows(16384, 2)), "ID=34 neighbour");
}

TEST_F(Lookup, AWinnerForOneRowIsFurtherStillIfMoreRowsStartNoWorkgroup) {
  kernel_ = tiled_kernel("ceil_div(ne[0], 256)");
  crown(variant(2), rows(8192, 2));   // 2 octaves away, and 5 for a quarter of its workgroups.
  crown(variant(32), rows(2048, 1));  // 1 octave, and twice 4.5.
  EXPECT_EQ(answer({exported()}, gpu(1), rows(2048, 2)), "ID=2 neighbour");
  crown(variant(1), rows(4096, 1));  // 2 octaves, and 4.5.
  EXPECT_EQ(answer({exported()}, gpu(1), rows(2048, 2)), "ID=1 neighbour");
}

TEST_F(Lookup, AShapeJustPastATileGetsTheWinnerWithTheLargerTile) {
  kernel_ = tiled_kernel();
  crown(variant(32), rows(1024, 32));
  crown(variant(64), rows(1024, 64));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1), rows(1024, 31)), "ID=32 neighbour");
  EXPECT_EQ(answer({table}, gpu(1), rows(1024, 32)), "ID=32 exact");
  EXPECT_EQ(answer({table}, gpu(1), rows(1024, 33)), "ID=64 neighbour");
}

TEST_F(Lookup, MoreWorkgroupsCountForMoreThanFewerAndASmallChangeForNothing) {
  crown(variant(1), rows(1024, 100));
  crown(variant(2), rows(1024, 400));
  crown(variant(3), rows(65536, 100));
  crown(variant(4), rows(69632, 110));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1), rows(1024, 160)), "ID=1 neighbour");
  EXPECT_EQ(answer({table}, gpu(1), rows(1024, 180)), "ID=2 neighbour");
  EXPECT_EQ(answer({table}, gpu(1), rows(65536, 107)), "ID=3 neighbour");
}

TEST_F(Lookup, NeverLoosensThePrecisionClass) {
  crown(variant(200, 0.25));
  EXPECT_EQ(answer({exported()}, gpu(1), kTuned, VKBENCH_ALLOW_F16), "none");
  crown(variant(100, 0.5));
  EXPECT_EQ(answer({exported()}, gpu(1)), "none");
  EXPECT_EQ(answer({exported()}, gpu(2), rows(512)), "none");
  crown(variant(1));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1)), "ID=1 exact");
  EXPECT_EQ(answer({table}, gpu(1), kTuned, VKBENCH_ALLOW_F16), "ID=100 exact");
  EXPECT_EQ(answer({table}, gpu(1), rows(512), VKBENCH_ALLOW_I8), "ID=200 neighbour");
  EXPECT_EQ(OpenTables({table}, gpu(1)).find(kTuned, VKBENCH_ALLOW_I8)->is_i8, 1);
  EXPECT_EQ(OpenTables({table}, gpu(1)).find(kTuned, VKBENCH_ALLOW_F16)->is_i8, 0);
}

TEST_F(Lookup, WithNoFlagServesOnlyWhatWasVerifiedOnThisGpuAndDriver) {
  measure(gpu(1, 32), {1, 20, 1.5}, 1);
  measure(gpu(2, 64), {9, 1, 1.25}, 2);
  const std::string table = exported();
  EXPECT_TRUE(OpenTables({table}, gpu(1)).find(rows(512), 0));
  for (const auto& [device, unverified] : {std::pair(gpu(1, 32, "2.0"), "ID=1 other_driver"),
                                           {gpu(9, 32), "ID=1 architecture"},
                                           {gpu(9, 16), "ID=3 vendor"}}) {
    EXPECT_FALSE(OpenTables({table}, device).find(kTuned, 0)) << unverified;
    EXPECT_EQ(answer({table}, device), unverified);
  }
}

TEST_F(Lookup, APlanWithZeroedScratchNeedsItsFlagAndOtherwiseGivesWayToTheBestWithout) {
  crown(variant(7));
  EXPECT_EQ(answer({exported()}, gpu(1)), "none");
  const Question question{parse_case(kTuned)};
  for (const Stage stage : {Stage::Screen, Stage::Confirm}) database_->record(question, stage, variant(2, 2));
  database_->record(question, Precision::F32, {variant(7), variant(7), std::nullopt, "", variant(2, 2)});
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1)), "ID=2 exact");
  EXPECT_EQ(answer({table}, gpu(9)), "ID=2 architecture");
  EXPECT_EQ(answer({table}, gpu(1), kTuned, VKBENCH_ALLOW_ZEROED_SCRATCH), "ID=7 exact");
}

TEST_F(Lookup, OneGpuUnderTwoDriversHasSeparateWinners) {
  crown(variant(1));
  start_run(gpu(1, 32, "2.0"));
  crown(variant(2));
  DeviceInfo open_source = gpu(1);
  open_source.properties["driver_id"] = 9;
  EXPECT_EQ(answer({exported()}, open_source), "none");
  start_run(open_source);
  crown(variant(3));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1)), "ID=1 exact");
  EXPECT_EQ(answer({table}, gpu(1, 32, "2.0")), "ID=2 exact");
  EXPECT_EQ(answer({table}, gpu(1, 32, "3.0")), "ID=2 other_driver");
  EXPECT_EQ(answer({table}, open_source), "ID=3 exact");
}

TEST_F(Lookup, WhatFailedUnderOneDriverIsServedOnlyUnderTheOneThatPassedIt) {
  fail(variant(1), kTuned);
  start_run(gpu(1, 32, "2.0"));
  crown(variant(1));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1, 32, "2.0")), "ID=1 exact");
  EXPECT_EQ(answer({table}, gpu(1)), "none");
  EXPECT_EQ(answer({table}, gpu(1, 32, "3.0")), "none");
}

TEST_F(Lookup, ConstantsThatFollowTheShapeAreThePlannersAndEachPathIsProbed) {
  kernel_ = inline_kernel(
      "params.ID = { values = [1] }\nconstants.VEC = { value = 'ne[0] % 4 == 0 ? 4 : ne[0] % 2 == 0 ? 2 : 1', spec_id "
      "= 0 }\n"
      "params.ITEMS = { values = [1, 2, 4, 8, 16, 32], when = 'ne[0] < 9', default = 'next_pow2(ceil_div(ne[0], "
      "256))', spec_id = 1 }" +
          inline_pass(),
      "layout(constant_id = 0) const uint vec = 1;\nlayout(constant_id = 1) const uint items = 1;\nvoid main() {}");
  crown(variant(1));
  EXPECT_THAT(TableRows(*database_).range(parse_case(kTuned), variant(1)).value(),
              Contains(testing::Truly([](const Case& probe) { return probe.list("ne")[0] % 4 == 2; })));
  const OpenTables open({exported()}, gpu(1));
  EXPECT_THAT(std::span(open.find(rows(4096), 0).value().passes[0].constant_values, 2), ElementsAre(4, 16));
}

TEST_F(Lookup, ARealKeyIsServedOnlyBetweenTheValuesThatWereVerified) {
  DeviceInfo device = gpu(1);
  device.properties["max_bindings"] = 8;
  start_run(device);
  crown({*std::ranges::find(builtin_kernels(), "gla_baseline", &Kernel::name), {}, Precision::F32, {.samples_us = {1}}},
        "GATED_LINEAR_ATTN(scale=2)");
  const std::string table = exported();
  for (const auto& [scale, served] : {std::pair(0.125, true), {8, true}, {8.5, false}, {-2, false}, {0.1, false}}) {
    EXPECT_EQ(answer({table}, device, fmt::format("GATED_LINEAR_ATTN(scale={})", scale)) != "none", served) << scale;
  }
}

TEST_F(Lookup, ChecksTheDevicesLimitsAgain) {
  crown(variant(1));
  const std::string table = exported();
  for (const auto& [limit, value] :
       {std::pair("max_invocations", 64), {"max_bindings", 2}, {"max_buffer_bytes", 4096}, {"max_push_bytes", 4}}) {
    DeviceInfo smaller = gpu(1);
    smaller.properties[limit] = value;
    EXPECT_EQ(answer({table}, smaller), "none") << limit;
  }
  DeviceInfo narrow = gpu(1);
  narrow.properties["max_groups_x"] = 3;
  EXPECT_THAT(OpenTables({table}, narrow).find(kTuned, 0)->passes[0].groups, ElementsAre(3, 3, 1));
}

TEST_F(Lookup, AVariantThatFailedAnywhereKeepsOnlyItsOwnShape) {
  crown(variant(1));
  fail(variant(1), rows(1088));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(1)), "ID=1 exact");
  EXPECT_EQ(answer({table}, gpu(1), rows(1088)), "none");
  EXPECT_EQ(answer({table}, gpu(1), rows(1092)), "none");
  EXPECT_EQ(answer({table}, gpu(2)), "none");
}

TEST_F(Lookup, AUsersTableOverridesAShippedOneAndVetoesWhatFailed) {
  crown(variant(1));
  crown(variant(2), rows(65536));
  crown(variant(4), rows(2048));
  const std::string shipped = exported("shipped");
  start_database("user.db");
  start_run(gpu(1));
  crown(variant(3));
  fail(variant(2), rows(65536));
  const std::vector tables{exported("user"), shipped};
  EXPECT_EQ(answer(tables, gpu(1)), "ID=3 exact");
  EXPECT_EQ(answer(tables, gpu(1), rows(2044)), "ID=3 neighbour");
  EXPECT_EQ(answer(tables, gpu(1), rows(2048)), "ID=4 exact");
  EXPECT_EQ(answer({shipped}, gpu(1), rows(65536)), "ID=2 exact");
  EXPECT_EQ(answer(tables, gpu(1), rows(65536)), "none");
}

TEST_F(Lookup, ADefaultMinimisesTheWorstSlowdownAndStatesIt) {
  measure(gpu(1, 32), {1, 20, 1.5}, 1);
  EXPECT_EQ(answer({exported()}, gpu(9, 16)), "none") << "one device's winner is no default for its vendor";
  measure(gpu(2, 64), {9, 1, 1.25}, 2);
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(9, 32)), "ID=1 architecture");
  EXPECT_EQ(answer({table}, gpu(9, 16)), "ID=3 vendor");
  const OpenTables open({table}, gpu(9, 16));
  EXPECT_EQ(open.find(kTuned, VKBENCH_ALLOW_UNVERIFIED)->worst_slowdown, 1.5);
  EXPECT_EQ(open.find(kTuned, VKBENCH_ALLOW_UNVERIFIED)->devices, 2);
  DeviceInfo foreign = gpu(9);
  foreign.properties["vendor_id"] = 77;
  EXPECT_EQ(answer({table}, foreign), "none");
}

TEST_F(Lookup, ADefaultOutlivesAnUpdateOfVkbench) {
  measure(gpu(1, 32), {1, 20, 1.5}, 1);
  measure(gpu(2, 64), {9, 1, 1.25}, 2);
  sql::Connection(database_file(), false).run("UPDATE runs SET vkbench = '0.0.1'");
  EXPECT_EQ(answer({exported()}, gpu(9, 16)), "ID=3 vendor");
}

TEST_F(Lookup, ADefaultComesFromTheLatestDriverUnderWhichItsCaseWasTuned) {
  crown(variant(1));
  crown(variant(2), rows(65536));
  start_run(gpu(1, 32, "2.0"));
  crown(variant(3, 5), rows(65536));
  crown(variant(100, 0.5));
  const std::string table = exported();
  EXPECT_EQ(answer({table}, gpu(9), rows(512)), "ID=1 architecture");
  EXPECT_EQ(answer({table}, gpu(9), rows(512), VKBENCH_ALLOW_F16), "ID=100 architecture");
  EXPECT_EQ(answer({table}, gpu(9), rows(65536)), "ID=3 architecture");
  EXPECT_EQ(answer({table}, gpu(9, 16), rows(65536)), "none") << "two drivers are not two devices";
}

TEST(PortableDefault, MustHaveRunOnEveryDevice) {
  const auto ranked = rank_defaults({{1.0, std::nullopt}, {4.0, 1.0}, {2.0, 3.0}});
  EXPECT_THAT(ranked, ElementsAre(testing::FieldsAre(2, 3.0), testing::FieldsAre(1, 4.0)));
}

TEST_F(Lookup, ABadFileIsAnErrorCode) {
  crown(variant(1));
  const std::string table = exported();
  const std::string bytes = read_file(table);
  EXPECT_EQ(open_status(table), VKBENCH_OK);
  EXPECT_EQ(open_status(path("missing")), VKBENCH_ERROR_OPEN);
  EXPECT_THAT(vkbench_last_error(), HasSubstr(path("missing")));
  EXPECT_EQ(open_status(write("text", std::string(5000, 'x'))), VKBENCH_ERROR_FOREIGN);
  EXPECT_EQ(open_status(write("empty", "")), VKBENCH_ERROR_FOREIGN);
  EXPECT_EQ(open_status(database_file()), VKBENCH_ERROR_FOREIGN);
  for (const size_t length : {size_t{4096}, bytes.size() / 2, bytes.size() - 1}) {
    EXPECT_EQ(open_status(write("cut", bytes.substr(0, length))), VKBENCH_ERROR_DAMAGED) << length;
  }
  sql::Connection(table, false).run("PRAGMA user_version = 3");
  EXPECT_EQ(open_status(table), VKBENCH_ERROR_NEWER);
}

TEST_F(Lookup, NoChangedByteGivesAnotherPlan) {
  crown(variant(1));
  const std::string bytes = read_file(exported());
  const auto summary = [&](const std::string& file) {
    const OpenTables open({file}, gpu(1));
    const auto plan = open.find(rows(512), 0);
    if (!plan) return std::string();
    const vkbench_pass& pass = plan->passes[0];
    return fmt::format("{} {} {} {}", plan->config, pass.push[0], pass.groups[0],
                       lookup::checksum({reinterpret_cast<const char*>(pass.spirv), pass.spirv_bytes}));
  };
  const std::string sound = summary(path("tuning.table"));
  size_t refused = 0;
  for (size_t at = 0; at < bytes.size(); at += bytes[at] == 0 ? 3 : 11) {
    if (bytes[at] == 0) continue;
    std::string damaged = bytes;
    damaged[at] ^= 0x14;
    try {
      EXPECT_THAT(summary(write("damaged", damaged)), testing::AnyOf(sound, "")) << at;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 50);
}

TEST_F(Lookup, ATableThatIsUpdatedWhileOpenNeverGivesAPlanOfTheNewOne) {
  crown(variant(1));
  const std::string copied_over = exported("copied");
  const std::string link = path("link");
  std::filesystem::create_symlink(exported("exported"), link);
  const OpenTables first({copied_over}, gpu(1));
  const OpenTables second({link}, gpu(1));
  crown(variant(2));
  ASSERT_EQ(vkbench({"export", "--stored-only", "--format", "table", "--output", link}).exit_code, 0);
  std::filesystem::copy_file(link, copied_over, std::filesystem::copy_options::overwrite_existing);

  EXPECT_THAT(refusal([&] { first.find(kTuned, 0); }), HasSubstr("changed while it was open"));
  EXPECT_STREQ(second.find(kTuned, 0).value().config, "ID=1");
  EXPECT_TRUE(std::filesystem::is_symlink(link));
  EXPECT_EQ(answer({link}, gpu(1)), "ID=2 exact");
}

TEST_F(Lookup, ABadCaseOrArgumentIsAnErrorCode) {
  crown(variant(1));
  const OpenTables open({exported()}, gpu(1));
  for (const auto& [text, complaint] : std::vector<BadInput>{{"SUM_ROWS(nee=[1,1,1,1])", "unknown key 'nee'"},
                                                             {"SUM_ROWS(ne=[1,1,1])", "expected ','"},
                                                             {"SUM_ROWS(ne=[-4,1,1,1])", "whole number"},
                                                             {"SUM_ROWS(slice=0,slice=0)", "twice"},
                                                             {"SUM_ROWS(slice=0", "expected a key or ')'"},
                                                             {"SUM_ROWS()x", "expected the end"}}) {
    EXPECT_THAT(refusal([&] { open.find(text, 0); }), HasSubstr(complaint));
  }
  EXPECT_THAT(refusal([&] { open.find(kTuned, 1 << 20); }), HasSubstr("flags"));
  vkbench_plan plan;
  EXPECT_EQ(vkbench_lookup(nullptr, kTuned, 0, &plan), VKBENCH_ERROR_ARGUMENT);
}

TEST_F(Lookup, ManyThreadsShareOneTuningFromItsFirstUse) {
  for (int64_t id = 1; id <= 8; ++id) crown(variant(id), rows(64 << id), false);
  const OpenTables open({exported()}, gpu(1));
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (uint32_t i = 0; i < 400; ++i) {
          const uint32_t id = (i + thread) % 8 + 1;
          right += open.find(rows(64 << id), VKBENCH_ALLOW_ZEROED_SCRATCH)->passes[0].constant_values[0] == id ? 1 : 0;
        }
      });
    }
  }
  EXPECT_EQ(right, 8 * 400);
}

TEST_F(Lookup, ExportsAreDeterministicAndTheCommandReadsThem) {
  crown(variant(1));
  for (const std::string format : {"table", "header", "json"}) {
    const Arguments command{"export", "--stored-only", "--format", format, "--output"};
    ASSERT_EQ(vkbench(command + Arguments{path(format)}).exit_code, 0);
    ASSERT_EQ(vkbench(command + Arguments{path("again")}).exit_code, 0);
    EXPECT_TRUE(read_file(path(format)) == read_file(path("again"))) << format;
  }
  const Json entry = Json::parse(read_file(path("json"))).at("tables").at(0).at("entries").at(0);
  EXPECT_EQ(entry.at("range").at("ne[0]"), Json({256, 4096}));
  EXPECT_EQ(entry.at("plans").at(0).at("passes").at(0).at("push").at(0), "ne[0]");
  for (const Arguments& source : {Arguments{"--table", path("table")}, Arguments{}}) {
    const Arguments lookup = Arguments{"lookup", "--device", "GPU 1"} + source;
    const Json found = vkbench_json(lookup + Arguments{"--case", rows(512, 5)});
    EXPECT_EQ(found.at("match"), "neighbour");
    EXPECT_EQ(found.at("config"), Json({{"ID", 1}}));
    EXPECT_EQ(found.at("passes").at(0).at("groups"), Json({5, 1, 1}));
    EXPECT_THAT(complaint(lookup + Arguments{"--case", rows(4)}, ExitCode::CheckFailed), HasSubstr("ne=[4,8,1,1]"));
  }
  EXPECT_THAT(complaint({"lookup", "--table", database_file(), "--case", kTuned}), HasSubstr("no tuning table"));
}

TEST_F(Lookup, ATableOfFormat1StillAnswers) {
  const std::string table = test_file("data/format-1.table");
  constexpr uint32_t zeroed = VKBENCH_ALLOW_ZEROED_SCRATCH;
  EXPECT_EQ(answer({table}, gpu(1), kTuned, zeroed), "ID=1 exact");
  EXPECT_EQ(answer({table}, gpu(2), rows(512), zeroed | VKBENCH_ALLOW_F16), "ID=100 architecture");
  EXPECT_THAT(OpenTables({table}, gpu(1)).find(rows(512, 5), zeroed)->passes[0].groups, ElementsAre(5, 1, 1));
}

TEST_F(Lookup, APlanThatATableOfFormat1MarksAsOverflowingIsNeverServed) {
  const std::string table = test_file("data/format-1-overflows.table");
  std::string marked;
  sql::Connection(table, false).run("SELECT config FROM entries WHERE overflows", {}, [&](const sql::Row& row) {
    marked = row.text("config");
  });
  ASSERT_THAT(marked, HasSubstr("ACC16=1"));
  const OpenTables open({table}, table_devices({table}).at(0));
  const std::string shape = "MUL_MAT(m=8192,n=512,k=24576)";
  EXPECT_THAT(open.find(shape, VKBENCH_ALLOW_F16 | VKBENCH_ALLOW_UNVERIFIED).value().config, HasSubstr("ACC16=0"));
  // That one rounds unscaled activations to fp16.
  EXPECT_FALSE(open.find(shape, VKBENCH_ALLOW_F16));
  EXPECT_THAT(vkbench_last_error(), HasSubstr("export the table again"));
}

TEST(Choosing, TakesTheNearestEntryThatHoldsAShapeAndHasNotFailed) {
  Random random(5);
  const auto size = [&] { return static_cast<int32_t>(std::exp2(10 * random.unit())); };
  lookup::Family family{{}, {0, 1, 2}, {}, {}, std::vector<lookup::Entry>(300)};
  for (uint32_t index = 0; lookup::Entry& entry : family.entries) {
    for (const int32_t tuned : {size() + 1, size() + 1, size() + 1})
      entry.spans.push_back({tuned, (tuned + 3) / 4, tuned * 4});
    entry.devices = index;
    entry.recipes = {index++};
  }
  const lookup::StoredFamily stored = stored_form(family);
  const vkbench_family viewed = stored.view();
  lookup::Recipe empty;
  empty.numbers = {0};
  empty.steps = {{}};
  empty.device_steps = 1;
  const lookup::ReadyRecipe recipe(empty, nullptr, {});
  const auto unless_third = [](vkbench_query* query, uint32_t index, int /*at_tuned_shape*/) {
    return index % 3 == 0 ? nullptr : static_cast<const vkbench_recipe*>(query->context);
  };
  for (int trial = 0; trial < 200; ++trial) {
    const lookup::Slots slots{size(), size(), size()};
    std::vector<double> octaves;
    for (const lookup::Entry& entry : family.entries) {
      double& apart = octaves.emplace_back(entry.devices % 3 == 0 ? INFINITY : 0);
      for (size_t axis = 0; axis < 3; ++axis) {
        const auto [tuned, low, high] = entry.spans[axis];
        apart += slots[axis] < low || slots[axis] > high
                     ? INFINITY
                     : std::abs(std::log2(static_cast<double>(slots[axis]) / tuned));
      }
    }
    vkbench_plan plan{};
    vkbench_query query{nullptr,          slots.data(), 0, &plan, unless_third, &recipe.view(), 0,
                        VKBENCH_NO_LIMIT, VKBENCH_NO_OP};
    ASSERT_EQ(vkbench_visit(&viewed, &query) != 0, std::isfinite(std::ranges::min(octaves)));
    if (query.limit == VKBENCH_NO_LIMIT) continue;
    EXPECT_NEAR(octaves[plan.devices], std::ranges::min(octaves), 0.06);
  }
}

TEST_F(Lookup, APlanGivesItsTensorsSizesAndNoMatchSaysWhy) {
  crown(variant(1));
  const OpenTables open({exported()}, gpu(1));
  const vkbench_plan plan = open.find(rows(500, 6), 0).value();
  EXPECT_THAT(std::span(plan.source_bytes).first(2), ElementsAre(500 * 6 * 4, 0));
  EXPECT_EQ(plan.result_bytes, 6 * 4);
  for (const auto& [shape, why] : {std::pair<std::string, std::string>("SOFT_MAX", "no table has this op"),
                                   {"SUM_ROWS(ne=[1024,8,1,1],permute=1)", "other types or flags"},
                                   {rows(1 << 20), "no verified range"},
                                   {rows(1025), "needs other sizes"}}) {
    EXPECT_FALSE(open.find(shape, 0));
    EXPECT_THAT(vkbench_last_error(), HasSubstr(why));
  }
  EXPECT_FALSE(OpenTables({exported()}, gpu(1, 32, "2.0")).find(rows(500, 6), 0));
  EXPECT_THAT(vkbench_last_error(), HasSubstr("VKBENCH_ALLOW_UNVERIFIED"));
}

}  // namespace
}  // namespace vkb::test
