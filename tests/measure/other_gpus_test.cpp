// What other vendors' GPUs and drivers need, as far as lavapipe can stand in for them.
#include "base/choose_device.h"
#include "measure/memory_check.h"
#include "measure/timer_check.h"
#include "measure/watchdog.h"
#include "ops/registry.h"
#include "plan/planner.h"
#include "plan/reflect.h"
#include "search/field.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

// Work takes 7 microseconds a unit, after 200 to submit it.
bool agrees(const std::function<std::optional<double>(double true_us)>& stamps, double noise_us = 0) {
  int calls = 0;
  return clocks_agree([&](uint32_t amount) {
    return TwoClocks{stamps(7.0 * amount), 200 + 7.0 * amount + (++calls % 3 == 0 ? noise_us : 0)};
  });
}

TEST(TimerCheck, TrustsOnlyTimestampsThatFollowTheHost) {
  EXPECT_TRUE(agrees([](double us) { return us + 2; }));
  EXPECT_TRUE(agrees([](double us) { return us; }, 20'000)) << "a busy host";
  EXPECT_TRUE(agrees([](double us) { return us < 52 ? std::nullopt : std::optional(us); })) << "a coarse tick";
  EXPECT_FALSE(agrees([](double) { return 0.57; })) << "both taken at the end";
  EXPECT_FALSE(agrees([](double) { return std::nullopt; }));
  for (const double period : {0.5, 1.5, 41.7}) EXPECT_FALSE(agrees([&](double us) { return us * period; })) << period;
}

TEST(TimerCheck, TheHostTimesSectionsThatKeepTheirOrderAndTheirData) {
  gpu::Device device(0);
  device.time_on_host();
  const gpu::Buffer large = device.allocate(32 << 20);
  const gpu::Buffer result = device.allocate(4, gpu::Memory::Host);
  const auto times = device.execute([&](gpu::Commands& commands) {
    for (const uint32_t word : {1U, 2U}) commands.timed([&] { commands.fill(large, word); });
    commands.full_barrier();
    commands.copy(large.slice(0, 4), result);
  });
  EXPECT_THAT(times, AllOf(SizeIs(2), Each(testing::Optional(testing::Gt(0)))));
  EXPECT_EQ(result.host[0], std::byte{2});
}

TEST(Watchdog, FindsThatADispatchIsTooLongWithoutRunningItsLength) {
  constexpr double limit = 0.16;
  for (const uint64_t groups : {32, 1 << 16}) {
    for (const double whole : {0.001, 0.07, 0.2, 4.0, 9.0}) {
      // Fewer workgroups than fill the GPU take no less time.
      for (const uint64_t filling : {uint64_t{1}, groups / 16}) {
        const auto seconds_of = [&](uint64_t tried) {
          return whole * static_cast<double>(std::max(tried, filling)) / static_cast<double>(groups);
        };
        double longest = 0;
        const double estimate = estimate_seconds(groups, limit, [&](uint64_t tried) {
          longest = std::max(longest, seconds_of(tried));
          return seconds_of(tried);
        });
        EXPECT_EQ(estimate > limit, whole > limit) << groups << " " << whole << " " << filling;
        EXPECT_LE(longest, std::max(limit, seconds_of(1)));
      }
    }
  }
}

TEST(Watchdog, SkipsAPlanOverTheLimitAndNoOther) {
  gpu::Device device(0);
  Pipelines pipelines(device, 1);
  const Case shape = parse_case("SUM_ROWS(ne=[64,2000,1,1])");
  const Op& op = find_op(shape.op());
  Workspace workspace(device, pipelines, op.signature(shape), make_inputs(op, shape, {"uniform", 1}));
  const Measured baseline = Field(builtin_kernels(), shape, device.info(), {}).defaults().front();
  Compiler compiler;
  Plan plan = make_plan(Variants(baseline.kernel, shape, device.info()), baseline.config, compiler).plan;
  Pass users = plan.passes.front();
  EXPECT_FALSE(may_share_out_work(users));
  users.shader = "shaders/product/row_queue.comp";
  EXPECT_TRUE(may_share_out_work(users));
  users.shader = "mine.comp";
  EXPECT_TRUE(may_share_out_work(users));
  plan.passes.push_back(users);
  EXPECT_THAT(estimate_seconds(device, workspace, plan, 1000), AllOf(testing::Gt(0), testing::Lt(1000)));
  EXPECT_TRUE(check_memory(device, pipelines, workspace, plan, 1000).ok());
  const Outcome refusal = check_memory(device, pipelines, workspace, plan, 1e-9);
  EXPECT_EQ(refusal.status, Status::Skipped);
  EXPECT_THAT(refusal.reason, HasSubstr("resets the GPU"));
}

TEST(SmallMachine, ACaseThatWouldFillTheFreeMemoryIsNotTuned) {
  DeviceInfo device = open_lavapipe()->device();
  const Case shape = parse_case("SUM_ROWS(ne=[4096,4096,1,1])");
  constexpr uint64_t free = (1024 + 128) << 20;
  EXPECT_THAT(refusal([&] { require_fit(shape, device, free); }), HasSubstr("this machine's free memory"));
  device.type = "discrete";
  EXPECT_NO_THROW(require_fit(shape, device, free));
}

std::set<int64_t> subgroup_sizes(const DeviceInfo& device, const std::string& kernel) {
  const Variants variants(*std::ranges::find(builtin_kernels(), kernel, &Kernel::name),
                          parse_case("GATED_DELTA_NET(head_size=64)"), device);
  std::set<int64_t> sizes;
  variants.for_each([&](const Config& config) {
    if (!variants.rejection(config)) sizes.insert(std::get<int64_t>(*variants.scope_for(config).find("SUBGROUP")));
  });
  return sizes;
}

TEST(SubgroupSize, IsSearchedWhereADeviceOffersSeveral) {
  DeviceInfo device = with_subgroups_of(32, minimal_gpu());
  EXPECT_THAT(subgroup_sizes(device, "gdn_tiled"), ElementsAre(32));
  device.properties["min_subgroup_size"] = 8;
  device.properties["subgroup_size_control"] = 1;
  EXPECT_THAT(subgroup_sizes(device, "gdn_tiled"), ElementsAre(8, 16, 32));
  device.properties["subgroup_size_control"] = 0;
  EXPECT_THAT(subgroup_sizes(device, "gdn_tiled"), IsEmpty());
}

using OtherGpus = Sandbox;

TEST_F(OtherGpus, ProductsAskForHalfDenormalsOrDoWithout) {
  const Case shape = parse_case("MUL_MAT(type_a=nvfp4,m=8,n=1,k=256)");
  const auto asks = [&](int64_t vendor, int64_t preserves) {
    DeviceInfo device = minimal_gpu();
    for (const char* lacking : {"coopmat", "coopmat2", "float16", "int8", "integer_dot"})
      device.properties[lacking] = 0;
    device.properties["vendor_id"] = vendor;
    device.properties["denorm_preserve_f16"] = preserves;
    device.properties["flushes_f16"] = 1 - preserves;
    const Measured baseline = Field(builtin_kernels(), shape, device, {}).defaults().front();
    Compiler compiler;
    const Plan plan = make_plan(Variants(baseline.kernel, shape, device), baseline.config, compiler).plan;
    constexpr uint32_t denorm_preserve = 4464;
    return reflect(plan.passes.at(0).program).capabilities.contains(denorm_preserve);
  };
  EXPECT_TRUE(asks(0x8086, 1));
  EXPECT_FALSE(asks(0x5143, 0));
  EXPECT_FALSE(asks(0x10DE, 1));

  const Json report = vkbench_json({"verify", "--hide", "f16_denormals", "--case", shape.text(), "--budget", "2",
                                    "--kernel", "mm_vector,mm_stream", "--set", "METHOD=1,2", "--set", "WG=32"});
  for (const Json& result : report.at("results")) {
    for (const Json& variant : result.at("variants"))
      EXPECT_TRUE(variant.at("status") == "skipped" || variant.at("precision") == "f32") << variant;
  }
}

TEST_F(OtherGpus, TheVariantsThatOnlyTheySearchAreRight) {
  const auto statuses = [&](const std::string& kernel, const std::string& shape, const Arguments& settings) {
    Arguments verify{"verify", "--kernel", kernel, "--case", shape, "--budget", "1"};
    for (const std::string& setting : settings) verify.insert(verify.end(), {"--set", setting});
    std::set<std::string> found;
    const Json report = vkbench_json(verify);
    for (const Json& variant : report.at("results").at(0).at("variants")) found.insert(variant.at("status"));
    found.erase("skipped");
    return found;
  };
  EXPECT_THAT(statuses("mm_queue", "MUL_MAT(type_a=nvfp4,m=260,n=1,k=256)", {"ROWS=1", "TEAMS=2", "GROUPS=64"}),
              ElementsAre("ok"));
  EXPECT_THAT(statuses("mm_vector", "MUL_MAT(type_a=q4_0,m=8,n=5,k=256)", {"SHARES=2", "ROWS=2", "WG=32"}),
              ElementsAre("ok"));
  if (!compiles_integer_dots()) GTEST_SKIP() << "the compiler lacks integer dot products";
  EXPECT_THAT(statuses("mm_byte_tiles", "MUL_MAT(type_a=q4_0,m=40,n=37,k=128)",
                       {"ROWS=2", "COLS=2", "TILE_ROWS=32", "TILE_COLUMNS=32"}),
              ElementsAre("ok"));
}

TEST_F(OtherGpus, HiddenFeaturesMakeAnotherDeviceAndCompileRunsNothing) {
  const Arguments compile{"compile", "--case", "MUL_MAT(type_a=q4_0,m=64,n=64,k=128)", "--kernel",
                          "mm_coopmat,mm_tiled"};
  const Json report = vkbench_json(compile + Arguments{"--hide", "vendor_kernels,coopmat"});
  EXPECT_THAT(report.at("device").at("name").get<std::string>(), testing::EndsWith(" without coopmat, vendor_kernels"));
  const Json& variants = report.at("results").at(0).at("variants");
  ASSERT_THAT(variants, SizeIs(1));
  EXPECT_EQ(variants[0].at("kernel"), "mm_tiled");
  EXPECT_FALSE(std::filesystem::exists(database_file()));
  EXPECT_THAT(complaint(compile + Arguments{"--hide", "copmat"}), HasSubstr("did you mean coopmat"));

  write("broken.comp", "#version 450\nvoid main() { absent(); }");
  const std::string broken =
      write("broken.toml",
            "schema = 1\nname = 'b'\nop = 'SUM_ROWS'\npass = [{ shader = 'broken.comp', bind = ['dst'], groups = 1 }]");
  EXPECT_THAT(vkbench_json({"compile", "--kernel", broken, "--case", kSmallSum}, ExitCode::CheckFailed).dump(),
              HasSubstr("absent"));
}

TEST_F(OtherGpus, FeedbackHoldsTheBuiltInKernelsResultsAndNothingOfTheUsers) {
  const std::string own = vkbench_json({"init", path("secret")}).at("manifest");
  vkbench_json({"run", "--case", kSmallSum, "--budget", "1"});
  vkbench_json({"run", "--case", "SUM_ROWS(ne=[77,2,1,1])", "--kernel", own, "--set", "WG=64,96"});
  vkbench_json({"run", "--case", "SUM_ROWS(ne=[78,2,1,1])", "--kernel", "sum_baseline", "--budget", "1"});
  query(
      "UPDATE measurements SET status = 'wrong', reason = 'a planted fault', median_us = NULL WHERE case_text LIKE "
      "'%[7_,%'");
  const Finished sent = vkbench({"export", "--format", "feedback"});
  const Json device = Json::parse(sent.out).at("devices").at(0);
  EXPECT_THAT(device.at("winners"), SizeIs(1));
  ASSERT_THAT(device.at("failures"), SizeIs(1));
  EXPECT_EQ(device.at("failures")[0].at("kernel"), "sum_baseline");
  EXPECT_THAT(sent.out,
              Not(testing::AnyOf(HasSubstr("secret"), HasSubstr("my_sum"), HasSubstr("[77,"), HasSubstr(path("")))));
}

TEST(DeviceWish, AWholeKeyOrNameIsNotTakenForTheStartOfALongerOne) {
  const std::set<std::string> keys{"1:2:3:8-8:GPU", "1:2:3:8-8:GPU without coopmat"};
  for (const char* wish : {"1:2:3:8-8:GPU", "gpu"}) EXPECT_THAT(keys_matching(keys, wish), ElementsAre(*keys.begin()));
  EXPECT_THAT(keys_matching(keys, "without"), ElementsAre(*keys.rbegin()));
}

TEST_F(OtherGpus, ASlurmTaskTunesTheCpuOnlyIfItIsNamed) {
  set_variable("SLURM_ARRAY_TASK_ID", "1");
  const Arguments run{"run", "--case", kSmallSum, "--budget", "1"};
  EXPECT_THAT(complaint(run, ExitCode::Environment), HasSubstr("--device llvmpipe"));
  vkbench_json(run + Arguments{"--device", "llvmpipe"});
  EXPECT_THAT(vkbench_json({"devices"}).at("devices"), Not(IsEmpty()));
}

}  // namespace
}  // namespace vkb::test
