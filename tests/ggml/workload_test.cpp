#include <filesystem>

#include "ggml/gguf.h"
#include "output/workload_text.h"
#include "support/gguf_model.h"
#include "support/sandbox.h"
#include "support/workloads.h"

namespace vkb::test {
namespace {

using WorkloadModel = Sandbox;

TEST_F(WorkloadModel, GivesTheOpsOfItsWeightsWithoutReadingThem) {
  Model model = toy_model().vocabulary(20'000);
  model.tensor("token_embd.weight", kQ8Id, {256, 1000});
  for (const std::string layer : {"blk.0.", "blk.1."}) {
    model.tensor(layer + "attn_norm.weight", kF32Id, {256})
        .tensor(layer + "ssm_conv1d.weight", kF32Id, {4, 256})
        .tensor(layer + "attn_q.weight", kNvfp4Id, {256, 512})
        .tensor(layer + "attn_k.weight", kUnknownId, {256, 64})
        .tensor(layer + "ffn_gate_exps.weight", kNvfp4Id, {256, 128, 8})
        .tensor(layer + "ffn_up_exps.weight", kNvfp4Id, {256, 128, 8})
        .tensor(layer + "ffn_down_exps.weight", kNvfp4Id, {128, 256, 8});
  }
  const std::string file = write("model.bin", model.bytes());
  // Sparse, and larger than any file that is read whole.
  std::filesystem::resize_file(file, uint64_t{1} << 30);

  const Workload prompt = read_workload({file}, {.token_counts = {512}});
  EXPECT_THAT(uses_of(prompt),
              ElementsAre(use("GET_ROWS(type=q8_0,n=256,m=1000,r=512)"), use("MUL_MAT(type_a=q8_0,m=1000,n=1,k=256)"),
                          use("MUL_MAT(type_a=nvfp4,m=512,n=512,k=256)", 2),
                          use("MUL_MAT_ID(type_a=nvfp4,n_mats=8,n_used=2,b=1,m=128,n=512,k=256)", 4),
                          use("GLU(ne_a=[128,2,512,1],split=1)", 2),
                          use("MUL_MAT_ID(type_a=nvfp4,n_mats=8,n_used=2,b=0,m=256,n=512,k=128)", 2)));
  EXPECT_THAT(gaps_of(prompt), ElementsAre("(other tensors) op x4 0 us", "MUL_MAT type x2 0 us"));
  EXPECT_THAT(read_workload({file}).items(), SizeIs(23));
}

TEST_F(WorkloadModel, GivesAttentionAndNormsFromItsMetadata) {
  Model model = toy_model().integer("toy.attention.head_count", 8).integer("toy.attention.head_count_kv", 2);
  model.real("toy.attention.layer_norm_rms_epsilon", 0.25).real("toy.rope.freq_base", 1000);
  model.tensor("blk.0.attn_k_norm.weight", kF32Id, {64}).tensor("blk.0.attn_output.weight", kQ8Id, {512, 256});
  EXPECT_THAT(uses_of(read_workload({write("model.gguf", model.bytes())}, {.token_counts = {3}})),
              ElementsAre(use("RMS_NORM(ne=[64,2,3,1],eps=0.25,mul=1)"), use("MUL_MAT(type_a=q8_0,m=256,n=3,k=512)"),
                          use("FLASH_ATTN_EXT(hsk=64,hsv=64,nh=2,nr23=[4,1],kv=4096,nb=3,permute=[0,2,1,3])"),
                          use("ROPE(ne_a=[64,8,3,1],n_dims=64,mode=2,n_ctx=32768,freq_base=1000)"),
                          use("ROPE(ne_a=[64,2,3,1],n_dims=64,mode=2,n_ctx=32768,freq_base=1000)")));
}

TEST_F(WorkloadModel, AnyPartOfASplitOneStandsForAllOfIt) {
  const auto part = [&](Model model, uint32_t index) {
    model.integer("split.no", index).integer("split.count", 2).tensor("ffn_up_exps.weight", kQ8Id, {256, 32, 8});
    return write(fmt::format("m-0000{}-of-00002.gguf", index + 1), model.bytes());
  };
  const std::string second = part(Model(), 1);
  EXPECT_THAT(refusal([&] { read_workload({second}); }),
              AllOf(HasSubstr("split into 2"), HasSubstr("m-00001-of-00002.gguf")));
  const std::string first = part(toy_model(), 0);
  for (const Arguments& files : {Arguments{first}, Arguments{second}, Arguments{first, second}}) {
    EXPECT_THAT(uses_of(read_workload(files, {.token_counts = {1}})),
                ElementsAre(use("MUL_MAT_ID(type_a=q8_0,b=1)", 2)));
  }
  EXPECT_THAT(refusal([&] { read_workload({write("renamed.gguf", read_file(first))}); }),
              HasSubstr("must end in -00001-of-00002.gguf"));
}

TEST_F(WorkloadModel, ACutOrDamagedHeaderIsRefused) {
  const std::string bytes = toy_model().vocabulary(3).tensor("a.weight", kQ8Id, {256, 8}).bytes();
  for (size_t length = kGgufMagic.size(); length < bytes.size(); ++length) {
    EXPECT_FALSE(read_gguf_header(bytes.substr(0, length), "m")) << length;
  }
  const auto changed = [&](size_t offset, std::string_view with) {
    return std::string(bytes).replace(offset, with.size(), with);
  };
  for (const BadInput& bad : std::vector<BadInput>{{bytes.substr(0, 60), "ends after 60 bytes"},
                                                   {changed(4, "\x01"), "version is 1"},
                                                   {changed(4, {"\0\0\0\x03", 4}), "big-endian"},
                                                   {changed(15, "\x7F"), "the count of tensors"},
                                                   {changed(31, "\xFF"), "the length of a string"},
                                                   {changed(52, "\x20"), "the type of a value is 32 at byte 52"},
                                                   {changed(0, "PK"), "neither text nor GGUF"}}) {
    EXPECT_THAT(refusal([&] { read_workload({write("m.gguf", bad.text)}); }),
                AllOf(HasSubstr("m.gguf"), HasSubstr(bad.complaint)));
  }
}

const std::string kLong = "SUM_ROWS(type=f32,ne=[512,2,1,1],permute=0,slice=0)";
const std::string kShort = "SUM_ROWS(type=f32,ne=[256,2,1,1],permute=0,slice=0)";
const std::string kTooLarge = "SUM_ROWS(type=f32,ne=[32768,32767,1,1],permute=0,slice=0)";

std::string timed(const std::string& case_text, double us) {
  return fmt::format("  {}: 9 runs - {} us/run\n", case_text, us);
}

TEST(WorkloadShares, WeightsFollowTheTimesAndAverageOne) {
  const Workload workload =
      workload_of(timed(kLong, 90) + timed(kShort, 10) + timed("ADD(n=1)", 900) + "  SOFT_MAX(mask=0): not supported");
  EXPECT_THAT(workload.weights(), ElementsAre(testing::DoubleEq(1.6), testing::DoubleEq(0.4), 1));
  EXPECT_THAT(workload_of(kLong + "\n" + kShort).weights(), ElementsAre(1, 1));
}

TEST(WorkloadShares, SavingsCountEachCallInItsClass) {
  const auto product = [](std::string_view params) {
    return fmt::format("MUL_MAT(type=f32,ne=[32,1,1,1],op_params=[{}],sources=q8_0[256,32,1,1],f32[256,1,1,1])",
                       params);
  };
  const Workload workload =
      workload_of("Device description: Toy GPU\n" + timed(product(""), 10) + timed(product(""), 12) +
                  timed(product("0:10"), 20) + product("0:10") + ": not supported\n" + timed(kLong, 58));
  const auto result = [&](Precision precision, double best_us) {
    CaseResult made{parse_case("MUL_MAT(type_a=q8_0)"), precision};
    made.best.emplace().outcome.samples_us = {best_us};
    made.baseline.emplace().outcome.samples_us = {30};
    return made;
  };
  RunReport report{};
  report.device.name = "Other GPU";
  report.results = {result(Precision::F32, 8), result(Precision::F16, 4), {parse_case(kLong)}};
  EXPECT_THAT(
      savings_text(workload, workload_savings(workload, report.results), report),
      AllOf(HasSubstr("the time of 4 calls goes from 120 µs to 24.0 µs, which saves 96.0 µs (5.00x)"),
            HasSubstr(
                "3 calls goes from 42.0 µs to 16.0 µs, which saves 26.0 µs, or 26.0% of the whole workload's 100 µs"),
            HasSubstr("Those times are from Toy GPU")));
  report.results = {result(Precision::F32, 20)};
  EXPECT_THAT(savings_text(workload, workload_savings(workload, report.results), report),
              HasSubstr("which loses 18.0 µs"));
}

using WorkloadCommands = Sandbox;

TEST_F(WorkloadCommands, RunSpendsItsBudgetByTimeAndListsTheRest) {
  const std::string log =
      write("log.txt", timed(kShort, 1) + timed(kLong, 399) + timed(kTooLarge, 500) + timed("ADD(n=1)", 100));
  const Json report = vkbench_json({"run", "--workload", log, "--budget", "5"});
  ASSERT_THAT(report["results"], SizeIs(2));
  EXPECT_EQ(report["results"][0]["case"], kLong);
  const auto tried = [&](size_t index) {
    return std::ranges::count_if(report["results"][index]["variants"],
                                 [](const Json& variant) { return variant["status"] == "ok"; });
  };
  EXPECT_EQ(tried(0), 9);
  EXPECT_LT(tried(1), 5);

  const Json& workload = report["workload"];
  EXPECT_EQ(workload["time_us"], 1000);
  ASSERT_THAT(workload["left_out"], SizeIs(2));
  EXPECT_EQ(workload["left_out"][1]["kind"], "too_large");
  EXPECT_EQ(workload["left_out"][1]["share"], 0.5);
  EXPECT_EQ(workload["left_out"][1]["line"], 3);
  EXPECT_EQ(workload["against_files"]["before_us"], 400);
  const auto best_us = [&](size_t index) { return report["results"][index]["best"]["median_us"].get<double>(); };
  EXPECT_DOUBLE_EQ(workload["against_baseline"]["after_us"], best_us(0) + best_us(1));

  set_variable("MOCK_DEVICE", report["device"]["name"]);
  const Json beside = vkbench_json({"peer", "--workload", log, "--ggml", test_file("data/mock-test-backend-ops")});
  EXPECT_THAT(beside["results"], SizeIs(2));
  EXPECT_EQ(beside["workload"]["left_out"], workload["left_out"]);

  const Finished verified = vkbench({"verify", "--workload", log, "--budget", "1"});
  EXPECT_EQ(verified.exit_code, 0) << verified;
  EXPECT_THAT(verified.out, AllOf(HasSubstr("2 cases, for 2 of 4 calls and 40.0% of the recorded 1.00 ms"),
                                  HasSubstr("is too large")));
}

TEST_F(WorkloadCommands, GgmlsPrecisionFlagChoosesTheClass) {
  const std::string file =
      write("ops.txt", "29 0 8 1 1 1 1 10 2 8 128 8 1 1 34 136 1088 1088 0 128 1 1 1 4 512 512 512 x");
  const Json results = vkbench_json({"run", "--workload", file, "--budget", "1", "--kernel", "mm_baseline"})["results"];
  ASSERT_THAT(results, SizeIs(1));
  EXPECT_EQ(results[0]["precision"], "f32");
}

TEST_F(WorkloadCommands, OpFiltersAndCaseAdds) {
  const std::string list = write("list.txt", kLong + "\nSOFT_MAX");
  const Finished listed =
      vkbench({"run", "--dry-run", "--workload", list, "--workload", list, "--op", "sum_rows", "--case", kShort});
  EXPECT_THAT(listed.out,
              AllOf(HasSubstr("2 cases, for 2 of 4 calls"), HasSubstr(kShort), HasSubstr("not chosen by --op")));
}

TEST_F(WorkloadCommands, AListMayHoldAUsersOwnOp) {
  const Json report = vkbench_json({"run", "--dry-run", "--workload", write("list.txt", "RMS_NORM(n=96,rows=2)"),
                                    "--kernel", test_file("../examples/rms_norm/rms_norm.toml")});
  EXPECT_THAT(report["workload"]["cases"].at(0)["case"].get<std::string>(),
              AllOf(StartsWith("RMS_NORM("), HasSubstr("n=96")));
}

TEST_F(WorkloadCommands, AnEmptyOrSenselessSelectionIsAnError) {
  const std::string list = write("list.txt", kTooLarge + "\nSUB(n=1)");
  for (const char* command : {"run", "verify"}) {
    EXPECT_THAT(complaint({command, "--workload", list}),
                AllOf(HasSubstr("no case of the workload is left"), HasSubstr("SUB")));
  }
  EXPECT_THAT(complaint({"peer", "--ggml", "x", "--workload", list, "--op", "SOFT_MAX"}),
              HasSubstr("not chosen by --op"));
  EXPECT_THAT(complaint({"run", "--workload", write("empty", "\n")}), HasSubstr("is empty"));
  EXPECT_THAT(complaint({"run", "--workload", write("prose", "Dear all,")}), HasSubstr("holds no case"));
  EXPECT_THAT(complaint({"run", "--workload", path("absent")}), HasSubstr("cannot read"));
  EXPECT_THAT(complaint({"run", "--workload", list, "--tokens", "8"}), HasSubstr("needs a --workload that is a GGUF"));
  EXPECT_THAT(complaint({"run", "--workload", list, "--tokens", "1,0"}), HasSubstr("not '0'"));
}

}  // namespace
}  // namespace vkb::test
