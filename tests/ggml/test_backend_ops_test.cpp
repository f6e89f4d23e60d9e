#include "ggml/test_backend_ops.h"

#include "base/files.h"
#include "support/checks.h"
#include "support/environment.h"

namespace vkb::test {
namespace {

using namespace std::string_view_literals;

BackendOpsOutput sample(const std::string& name) {
  return read_test_backend_ops(read_saved_text(test_file("data/workloads/" + name)), name).value();
}

std::vector<BackendOpsRecord> records_of(const std::string& text) {
  return read_test_backend_ops(text, "log").value().records;
}

TEST(SavedText, IsUtf8WithPlainLineEnds) {
  for (const std::string_view bytes :
       {"µ\n\xF0\x9F\x98\x80\n"sv, "\xEF\xBB\xBFµ\r\n\xF0\x9F\x98\x80\r"sv,
        "\xFF\xFE\xB5\0\r\0\n\0\x3D\xD8\0\xDE\n\0"sv, "\xFE\xFF\0\xB5\0\n\xD8\x3D\xDE\0\0\n"sv}) {
    EXPECT_EQ(decode_saved_text(bytes, "f"), "µ\n\xF0\x9F\x98\x80\n");
  }
  EXPECT_EQ(decode_saved_text("\xFF\xFE", "f"), "");
}

TEST(SavedText, DamagedUtf16IsRefusedByName) {
  for (const std::string_view bytes : {"\xFF\xFEx"sv, "\xFF\xFE\x3D\xD8x\0"sv, "\xFF\xFEx\0\x3D\xD8"sv}) {
    EXPECT_THAT(refusal([&] { decode_saved_text(bytes, "f.txt"); }), AllOf(StartsWith("f.txt: "), HasSubstr("UTF-16")));
  }
}

TEST(BackendOps, ReadsTheConsoleOfAPerfRun) {
  const auto [form, records] = sample("test-backend-ops-perf-h200.txt");
  EXPECT_EQ(form, "console");
  ASSERT_THAT(records, SizeIs(47));
  EXPECT_EQ(records[0].line, 9);
  EXPECT_EQ(records[0].time_us, 3.43);
  EXPECT_EQ(records[0].passed, std::nullopt);
  EXPECT_FALSE(records[7].supported);
  EXPECT_EQ(records[7].time_us, std::nullopt);
  EXPECT_EQ(records[46].case_text(),
            "RMS_NORM(name=4096x512,type=f32,ne=[4096,512,1,1],op_params=[0:897988541],sources=f32[4096,512,1,1])");
  for (const BackendOpsRecord& record : records) {
    EXPECT_EQ(record.mode + " " + record.backend + " " + record.device, "perf Vulkan0 NVIDIA H200");
  }
}

TEST(BackendOps, ReadsEveryVerdictOfTheConsole) {
  const auto records = records_of(
      "ggml_vulkan: 0 = Toy(TM) GPU (toy) | uma: 0\n"
      "Backend 1/2: Vulkan0\n"
      "  A(n=1): \x1B[1;32mOK\x1B[0m\n"
      "[B] ERR = 0.4 > 0.000500000   B(n=1,split): [1;31mFAIL[0m\n"
      "  C(n=1): not supported [Vulkan0] \n"
      "  D(n=1): NOT SUPPORTED\n"
      "  E(n=1): ggml_vulkan: Compiling shaders\n"
      "   852 runs -  1200.50 us/run - 117.44 MFLOP/run -  97.83 GFLOPS\n"
      "  F(n=1): \n"
      "  Backend Vulkan0: FAIL\n"
      "Failing tests:\n"
      "  B(n=1,split)\n");
  ASSERT_THAT(records, SizeIs(6));
  EXPECT_EQ(records[0].device, "Toy(TM) GPU");
  EXPECT_EQ(records[0].passed, true);
  EXPECT_EQ(records[1].case_text(), "B(n=1,split)");
  EXPECT_EQ(records[1].passed, false);
  EXPECT_EQ(records[2].mode, "test");
  EXPECT_FALSE(records[2].supported);
  EXPECT_EQ(records[3].mode, "support");
  EXPECT_FALSE(records[3].supported);
  EXPECT_EQ(records[4].time_us, 1200.5);
  EXPECT_EQ(records[5].passed, std::nullopt);
}

TEST(BackendOps, ReadsSqlAndItsDumps) {
  const auto [form, records] = sample("test-backend-ops-perf.sql");
  EXPECT_EQ(form, "sql");
  ASSERT_THAT(records, SizeIs(3));
  EXPECT_EQ(records[1].case_text(), "SUM_ROWS(type=f32,ne=[8192,8192,1,1],permute=0,slice=0)");
  EXPECT_EQ(records[1].time_us, 81278.6875);
  EXPECT_EQ(records[1].backend + " " + records[1].build_commit + " " + records[1].test_time,
            "CPU unknown 2026-12-25T12:20:45Z");
  EXPECT_EQ(records[1].passed, std::nullopt) << "perf checks nothing, though it prints 1";

  const auto dumped = records_of(
      "INSERT INTO test_backend_ops VALUES('t','abc','Vulkan0','ADD','n=1','test',1,0,'can't "
      "run',0.0,0,0,0,0,'GPU',NULL);");
  EXPECT_EQ(dumped.at(0).passed, false);
  EXPECT_EQ(dumped.at(0).device, "GPU");

  const auto wrapped =
      records_of("\ninsert into test_backend_ops (op_name, time_us)\n  values ('A',\n'2.5') ; -- (slow");
  EXPECT_EQ(wrapped.at(0).time_us, 2.5);
  EXPECT_EQ(wrapped.at(0).line, 2);
}

TEST(BackendOps, ReadsCsvWithOrWithoutItsHeader) {
  const auto [form, records] = sample("test-backend-ops-support.csv");
  EXPECT_EQ(form, "csv");
  ASSERT_THAT(records, SizeIs(223));
  EXPECT_EQ(records[0].case_text(), "ARGMAX(type=f32,ne=[32,1,1,1])");
  for (const char* text : {"\"Vulkan0\",\"ADD\",\"a=1,b=2\",\"support\",\"0\",\"no\",\"Vulkan\"",
                           "sep=;\nMy export\nOp Name; OP_PARAMS ;supported\n;;\nadd; a=1,b=2 ;FALSE\n;;1\n"}) {
    const auto rows = records_of(text);
    ASSERT_THAT(rows, SizeIs(1)) << text;
    EXPECT_EQ(rows[0].case_text(), "ADD(a=1,b=2)");
    EXPECT_FALSE(rows[0].supported);
  }
}

TEST(BackendOps, LeavesOtherTextsAlone) {
  for (const char* text : {"", "SUM_ROWS(ne=[1,1,1,1])", "RMS_NORM(1024,1,1,1): 8 x 2.5 us = 20 us"}) {
    EXPECT_FALSE(read_test_backend_ops(text, "log")) << text;
  }
}

TEST(BackendOps, ADamagedRecordIsAnErrorWithItsLine) {
  for (const BadInput& bad : std::vector<BadInput>{
           {"A(n=1): OK\nB(n=1,\nm=2): OK", "log:2: the case does not end"},
           {"A(n=1): 5 runs - 3,43 us/run", "log:1: no time"},
           {"A(n=1): OK\n5 runs - 3.43 us/run", "log:2: the time has no case"},
           {"\nINSERT INTO test_backend_ops (op_name, time_us) VALUES ('A', '1", "log:2: the INSERT does not end"},
           {"INSERT INTO test_backend_ops (op_name, time_us) VALUES ('A');", "log:1: the INSERT has 1 values"},
           {"INSERT INTO test_backend_ops (op_name, time_us) VALUES ('A', 'nan');", "log:1: time_us"},
           {"backend_name,op_name,test_mode\nCPU,A,test", "log:1: the header needs"},
           {"op_name,op_params\nA,a=1,b=2", "log:2: the row has 3 fields"},
           {"op_name,op_params\nA,\"a=1", "log:2: a quote is not closed"}}) {
    EXPECT_THAT(refusal([&] { read_test_backend_ops(bad.text, "log"); }), StartsWith(bad.complaint));
  }
}

}  // namespace
}  // namespace vkb::test
