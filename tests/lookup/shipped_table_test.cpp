#include "jobs/tables/open_tables.h"
#include "ops/registry.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using ShippedTable = Sandbox;

TEST_F(ShippedTable, HasEveryStandardCaseOfItsOpsForEachOfItsDevices) {
  const std::vector<std::string> table{build_folder() / "share/vkbench/tuning.table"};
  ASSERT_THAT(table_devices(table), Not(IsEmpty()));
  for (const DeviceInfo& device : table_devices(table)) {
    const OpenTables open(table, device);
    int served = 0;
    for (const Op* op : all_ops()) {
      for (const Case& shape : suite_cases("standard", *op)) {
        const auto plan = open.find(shape.text(), 0);
        // An op or a format can be added without a GPU.
        if (!plan && testing::Value(vkbench_last_error(),
                                    testing::AnyOf(HasSubstr("no table has this op"), HasSubstr("other types"))))
          continue;
        ++served;
        EXPECT_TRUE(plan && plan->match == VKBENCH_MATCH_EXACT && plan->is_f16 == 0) << shape.text();
      }
    }
    EXPECT_GT(served, 40);
  }
}

TEST_F(ShippedTable, ServesEveryRecurrenceFromDecodingToLongPrompts) {
  const std::vector<std::string> table{build_folder() / "share/vkbench/tuning.table"};
  const OpenTables open(table, table_devices(table).at(0));
  for (const char* layer :
       {"GATED_LINEAR_ATTN(head_count=40,head_size=64", "GATED_LINEAR_ATTN(head_count=40,head_size=128",
        "RWKV_WKV6(head_count=40", "RWKV_WKV7(head_count=40", "GATED_DELTA_NET(head_count=32,head_size=128",
        "GATED_DELTA_NET(head_count=32,head_size=128,kda=1",
        "GATED_DELTA_NET(head_count=16,head_size=128,v_repeat=2"}) {
    for (const auto& [tokens, sequences] :
         {std::pair(1, 1), {1, 4}, {1, 64}, {4, 1}, {16, 1}, {16, 8}, {100, 1}, {512, 4}, {4096, 1}}) {
      const std::string shape = fmt::format("{},n_seq_tokens={},n_seqs={})", layer, tokens, sequences);
      EXPECT_TRUE(open.find(shape, 0)) << shape;
    }
  }
}

TEST_F(ShippedTable, TheOneForEnginesServesATokenOfCommonModels) {
  const std::vector<std::string> table{build_folder() / "share/vkbench/engine.table"};
  const OpenTables open(table, table_devices(table).at(0));
  for (const std::string type : {"q4_K", "q4_0", "q8_0", "nvfp4"}) {
    for (const std::string& shape :
         {"MUL_MAT(type_a=" + type + ",m=14336,n=1,k=4096)", "MUL_MAT(type_a=" + type + ",m=4096,n=1,k=4096,add=1)",
          "RMS_NORM_MUL_MAT(type_a=" + type + ",m=1024,k=4096,eps=1e-5)"})
      EXPECT_TRUE(open.find(shape, 0)) << shape;
  }
  for (int keys = 256; keys <= 32768; keys += 256) {
    const std::string shape =
        fmt::format("FLASH_ATTN_EXT(hsk=128,hsv=128,nh=8,nr23=[4,1],kv={},nb=1,permute=[0,2,1,3])", keys);
    EXPECT_TRUE(open.find(shape, VKBENCH_ALLOW_F16)) << shape;
  }
}

// A shape that is tuned in f32 alone also answers its neighbours' requests for f16, with a slower plan.
TEST_F(ShippedTable, HasAnF16PlanForOneColumnOfCommonModels) {
  const std::vector<std::string> table{build_folder() / "share/vkbench/tuning.table"};
  const OpenTables open(table, table_devices(table).at(0));
  for (const std::string sizes :
       {"m=1024,k=4096", "m=4096,k=4096", "m=5120,k=5120", "m=8192,k=2048", "m=8192,k=4096", "m=5120,k=27648",
        "m=8192,k=28672", "m=32000,k=8192", "m=151936,k=7168", "m=152064,k=8192"}) {
    const auto plan = open.find("MUL_MAT(n=1," + sizes + ")", VKBENCH_ALLOW_F16 | VKBENCH_ALLOW_ZEROED_SCRATCH);
    EXPECT_TRUE(plan && plan->is_f16 != 0) << sizes;
  }
}

TEST_F(ShippedTable, LendsTheQueueToNoRowThatItsRegistersCannotHold) {
  const std::vector<std::string> table{build_folder() / "share/vkbench/tuning.table"};
  const OpenTables open(table, table_devices(table).at(0));
  int lent = 0;
  for (const int rows : {14336, 28672, 65536, 151936}) {
    for (int length = 2048; length <= 32768; length += 2048) {
      const std::string shape = fmt::format("MUL_MAT(m={},n=1,k={})", rows, length);
      const auto plan = open.find(shape, VKBENCH_ALLOW_F16 | VKBENCH_ALLOW_ZEROED_SCRATCH);
      if (!plan || std::string_view(plan->kernel) != "mm_queue") continue;
      ++lent;
      const std::string config = plan->config;
      const int teams = std::stoi(config.substr(config.find("TEAMS=") + 6));
      // A thread holds one block of 64 weights.
      EXPECT_LE(teams * length / 64, 512) << shape;
    }
  }
  EXPECT_GT(lent, 0);
}

// A winner for one column, or one for far fewer tokens, has been measured at about twice the time.
TEST_F(ShippedTable, LendsAWinnerForOneSequenceButNotOneForOneColumn) {
  const std::vector<std::string> table{build_folder() / "share/vkbench/tuning.table"};
  const OpenTables open(table, table_devices(table).at(0));
  for (const auto& [rows, length] :
       {std::pair(1024, 4096), {8192, 2048}, {14336, 4096}, {7168, 18432}, {8192, 28672}, {9216, 32768}}) {
    for (const int columns : {2, 3, 4}) {
      const std::string shape = fmt::format("MUL_MAT(m={},n={},k={})", rows, columns, length);
      for (const uint32_t flags : {0U, uint32_t{VKBENCH_ALLOW_F16}})
        EXPECT_THAT(open.find(shape, flags).value().tuned_case, Not(HasSubstr(",n=1,"))) << shape;
    }
  }
  EXPECT_THAT(open.find("GATED_LINEAR_ATTN(head_count=16,n_seq_tokens=2048,n_seqs=2)", 0).value().tuned_case,
              HasSubstr("n_seq_tokens=2048,n_seqs=2"));
  EXPECT_THAT(open.find("RWKV_WKV6(head_count=16,n_seq_tokens=512,n_seqs=2)", 0).value().tuned_case,
              HasSubstr("n_seq_tokens=512,n_seqs=1"));
}

// By sizes alone, each would get a part-empty tile or a winner that had many more workgroups.
TEST_F(ShippedTable, LendsAWinnerThatKeepsItsCountOfWorkgroups) {
  const std::vector<std::string> table{build_folder() / "share/vkbench/tuning.table"};
  const OpenTables open(table, table_devices(table).at(0));
  for (const auto& [shape, lender] : {std::pair("MUL_MAT(m=3072,n=36,k=9216)", ",n=48,"),
                                      {"MUL_MAT(m=16384,n=70,k=6144)", ",n=96,"},
                                      {"GATED_LINEAR_ATTN(head_count=8,n_seq_tokens=300,n_seqs=2)", "n_seqs=1"}}) {
    EXPECT_THAT(open.find(shape, 0).value().tuned_case, HasSubstr(lender)) << shape;
  }
  // Measured at 1.07 times the tuned time.
  EXPECT_THAT(open.find("MUL_MAT(m=16384,n=90,k=6144)", 0).value().tuned_case, HasSubstr(",n=96,"));
}

TEST_F(ShippedTable, APlanInWordsSaysWhichScratchMustStartAtZero) {
  const auto plan = [&](const std::string& shape) {
    return vkbench({"lookup", "--device", "H200", "--precision", "f16", "--allow-zeroed-scratch", "--case", shape}).out;
  };
  EXPECT_THAT(plan("MUL_MAT(m=151936,n=1,k=4096)"), HasSubstr("Scratch tickets: 4 bytes, zero before the first run\n"));
  EXPECT_THAT(plan("MUL_MAT(m=4096,n=512,k=14336)"), testing::ContainsRegex("Scratch packed: [0-9]+ bytes\n"));
}

TEST_F(ShippedTable, AnswersWhereNoDatabaseWasNamedAndTheUsualOneHasNothing) {
  const Arguments lookup{"lookup", "--case", "SUM_ROWS(ne=[4000,4000,1,1])"};
  const Arguments for_h200 = lookup + Arguments{"--device", "H200"};
  const auto expect_fallback = [&] {
    const Json plan = vkbench_json(for_h200);
    EXPECT_EQ(plan.at("match"), "neighbour");
    EXPECT_THAT(plan.at("source").get<std::string>(), testing::EndsWith("tuning.table"));
    EXPECT_THAT(complaint(lookup, ExitCode::CheckFailed), HasSubstr("on llvmpipe"));
    EXPECT_THAT(complaint(for_h200 + Arguments{"--cache", "cold"}, ExitCode::CheckFailed),
                AllOf(HasSubstr("a cold cache"), HasSubstr("There is one for --cache warm")));
    EXPECT_THAT(complaint(lookup + Arguments{"--device", "voodoo"}), HasSubstr("NVIDIA H200"));
    EXPECT_NE(vkbench(for_h200 + Arguments{"--db", database_file()}).exit_code, 0);
  };
  expect_fallback();
  ASSERT_EQ(vkbench(Arguments{"run"} + faulty_sum()).exit_code, 0);
  expect_fallback();
  EXPECT_EQ(vkbench_json({"lookup", "--case", kSmallSum}).at("source"), database_file());
  EXPECT_THAT(complaint({"lookup", "--case", kSmallSum, "--cache", "cold"}, ExitCode::CheckFailed),
              HasSubstr("There is one for --cache warm"));
}

}  // namespace
}  // namespace vkb::test
