#include <functional>

#include "base/random.h"
#include "base/text.h"
#include "ggml/ggml_names.h"
#include "ggml/ggml_peer.h"
#include "ggml/lines.h"
#include "ops/registry.h"
#include "support/workloads.h"

namespace vkb::test {
namespace {

const std::string kConsole = "test-backend-ops-perf-h200.txt";
const std::string kTestFile = "test-file-ggml-0.21.txt";
const std::string kCaseList =
    "SUM_ROWS(ne=[64,4,1,1])\n"
    "MUL_MAT(type_a=nvfp4,m=8,n={1,2},k=128)\n"
    "ADD(type=f32,ne=[1,1,1,1])\n";

std::string sample_text(const std::string& name) { return read_file(workload_sample(name)); }

// A short text of every format.
std::vector<std::string> all_formats() {
  const std::string csv = sample_text("test-backend-ops-support.csv");
  return {kCaseList,
          sample_text(kConsole),
          sample_text(kTestFile),
          sample_text("perf-logger.txt"),
          sample_text("test-backend-ops-perf.sql"),
          csv.substr(0, csv.find('\n', 2000))};
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char letter : text) letter == from ? result += to : result += letter;
  return result;
}

TEST(WorkloadSamples, EachLoadsAndEveryLineIsAccountedFor) {
  struct Expected {
    std::string file;
    std::string format;
    size_t cases;
    int64_t calls;
    std::vector<std::string> gaps;
  };
  for (const Expected& expected :
       std::vector<Expected>{{kConsole, "console", 44, 47, {}},
                             {kTestFile, "test-file", 44, 47, {}},
                             {"perf-logger.txt", "perf-logger", 11, 19, {"GATED_LINEAR_ATTN no_shape x1 549647 us"}},
                             {"test-backend-ops-perf.sql", "sql", 3, 3, {}},
                             {"test-backend-ops-support.csv", "csv", 215, 223, {"ARGMAX op x7 0 us"}}}) {
    SCOPED_TRACE(expected.file);
    const Workload workload = read_workload({workload_sample(expected.file)});
    EXPECT_EQ(workload.sources().at(0).format, expected.format);
    EXPECT_THAT(workload.items(), SizeIs(expected.cases));
    EXPECT_EQ(workload.total().count, expected.calls);
    EXPECT_EQ(gaps_of(workload), expected.gaps);
  }
}

TEST(WorkloadSamples, ATestFileAndItsOutputJoinIntoTheSameCases) {
  const Workload workload = read_workload({workload_sample(kTestFile), workload_sample(kConsole)});
  EXPECT_THAT(workload.items(), SizeIs(44));
  const std::string product = "MUL_MAT(type_a=nvfp4,m=4096,n=512,k=14336)";
  EXPECT_THAT(
      uses_of(workload),
      AllOf(Contains(use(product, 2, 473.94, "f16")), Contains(use(product, 2, 553.95, "f32")),
            Contains(use("MUL_MAT_ID(type_a=nvfp4,n_mats=128,n_used=8,b=1,m=768,n=32,k=2048)", 2, 82.83, "f16"))));
  EXPECT_EQ(uses_of(workload).front(), use("GATED_LINEAR_ATTN(head_count=32,n_seq_tokens=2048)", 2, 2594.66));
  EXPECT_THAT(workload.notes(), ElementsAre(HasSubstr("packs the expert IDs")));
}

TEST(WorkloadSamples, ReadTheSameHoweverTheyWereSaved) {
  using Change = std::function<std::string(const std::string&)>;
  const std::map<std::string, Change> changes{
      {"mark", [](auto& text) { return "\xEF\xBB\xBF" + text; }},
      {"CRLF", [](auto& text) { return replaced(text, '\n', "\r\n"); }},
      {"blank lines and spaces", [](auto& text) { return replaced(text, '\n', "  \n\n \t"); }},
      {"wide spaces", [](auto& text) { return replaced(replaced(text, ' ', " \xC2\xA0"), ',', ", "); }},
      {"colour", [](auto& text) { return replaced(text, '\n', "\x1B[0m\n\x1B[1;32m"); }},
      {"capitals", [](auto& text) { return upper(text); }},
      {"small letters", [](auto& text) { return lower(text); }},
      {"banner", [](auto& text) { return "PS C:\\> .\\run.exe -n 1\nBuild 4096 (abc), 2 threads\n=====\n" + text; }},
      {"Markdown", [](auto& text) { return "My results:\n```\n" + text + "\n```\n"; }},
      {"UTF-16",
       [](auto& text) {
         std::string bytes = "\xFF\xFE";
         for (const char letter : replaced(text, '\n', "\r\n")) bytes += {letter, '\0'};
         return bytes;
       }},
  };
  for (const std::string& text : all_formats()) {
    const Workload clean = workload_of(text);
    for (const auto& [name, change] : changes) {
      SCOPED_TRACE(clean.sources().at(0).format + ", " + name);
      const Workload saved = workload_of(change(text));
      EXPECT_EQ(uses_of(saved), uses_of(clean));
      EXPECT_EQ(gaps_of(saved), gaps_of(clean));
    }
  }
}

TEST(WorkloadSamples, DamageEndsInAWorkloadOrAnErrorThatNamesTheFile) {
  Random random(1);
  size_t refused = 0;
  for (const std::string& text : all_formats()) {
    for (int round = 0; round < 60; ++round) {
      std::string damaged = text.substr(0, text.find('\n', 1500));
      const std::string_view marks = "()[],=:'\" 09-\n";
      for (int i = 0; i < 3; ++i) damaged[random.below(damaged.size())] = marks[random.below(marks.size())];
      try {
        workload_of(damaged);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), StartsWith("file"));
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 50);
}

TEST(WorkloadList, TakesCommentsSeriesSeparatorsAndOlderKeys) {
  const Workload workload = workload_of(
      "# was SUM_ROWS(ne=[1,1,1,1]): slow\n"
      "- `sum_rows(NE=[64;4;1;1])`;  \"SUM_ROWS(ne=[{64,128},4,1,1])\", // twice\n"
      "MUL_MAT(type_a=q4_0,type_b=f32,m=16,n=1,k=256,bs=[1,1],nr=[1,1],per=[0,1,2,3],v=0)\n"
      "GET_ROWS(type=q4_0,n=256,m=5,r=4,b=7,v=0)\n");
  EXPECT_THAT(uses_of(workload), ElementsAre(use("SUM_ROWS(ne=[64,4,1,1])", 2), use("SUM_ROWS(ne=[128,4,1,1])"),
                                             use("MUL_MAT(type_a=q4_0,m=16)"), use("GET_ROWS(type=q4_0,be1=7)")));
}

TEST(WorkloadList, WhatGgmlHasAndVkbenchLacksIsListed) {
  EXPECT_THAT(
      gaps_of(workload_of("GELU(type=f32,split)\nMUL_MAT(type_a=iq2_xs)\nMUL_MAT(type_a=IQ2_XS,m=1)\n"
                          "RWKV_WKV6(head_size=256)\nSUM_ROWS(ne=[65536,65536,1,1])")),
      ElementsAre("GELU op x1 0 us", "MUL_MAT type x2 0 us", "RWKV_WKV6 layout x1 0 us", "SUM_ROWS too_large x1 0 us"));
}

TEST(WorkloadList, ATypoIsAnErrorEvenOnTheFirstLine) {
  for (const BadInput& bad : std::vector<BadInput>{{"MAT_MUL(m=8)", "did you mean MUL_MAT?"},
                                                   {"MUL_MAT(type_a=nvpf4)", "did you mean nvfp4?"},
                                                   {"MUL_MAT(typ_a=nvfp4)", "did you mean type_a?"},
                                                   {"MUL_MAT(type_a=iq2_xs,m=1O)", "m must be a whole number"},
                                                   {"MUL_MAT(k=100)", "no whole number of"},
                                                   {"SOFT_MAX(mask=2)", "mask=2"},
                                                   {"MUL_MAT(m=8", "does not end with ')'"},
                                                   {"MUL_MAT m=8)", "unknown op"},
                                                   {"MUL MAT(m=8,n=1)", "did you mean MUL_MAT?"}}) {
    for (const std::string above : {"\n", "SUM_ROWS\n"}) {
      EXPECT_THAT(refusal([&] { workload_of(above + bad.text + "\nSUM_ROWS"); }),
                  AllOf(StartsWith("file:2: "), HasSubstr(bad.complaint)));
    }
  }
}

TEST(WorkloadConsole, ANewerGgmlsNamesAreListedAndOneBackendGivesTheTimes) {
  const Workload workload = workload_of(
      "Backend 1/2: CUDA0\n"
      "  SUM_ROWS(ne=[8,1,1,1]): 9 runs - 1.00 us/run\n"
      "  SUM_ROWS(ne=[9,1,1,1]): 9 runs - 1.00 us/run\n"
      "Backend 2/2: Vulkan0\n"
      "  SUM_ROWS(ne=[8,1,1,1]): 9 runs - 2.00 us/run\n"
      "  SUM_ROWS(ne=[8,1,1,1],novel=1): 9 runs - 3.00 us/run\n"
      "  NOVEL(n=1): 9 runs - 4.00 us/run\n");
  EXPECT_THAT(uses_of(workload),
              UnorderedElementsAre(use("SUM_ROWS(ne=[8,1,1,1])", 1, 2), use("SUM_ROWS(ne=[9,1,1,1])")));
  EXPECT_THAT(gaps_of(workload), ElementsAre("SUM_ROWS layout x1 3 us", "NOVEL op x1 4 us"));
  EXPECT_THAT(workload.notes(), ElementsAre(HasSubstr("Vulkan0 gives the counts and times")));
}

TEST(WorkloadLog, SumsBlocksAndAccountsForAllTheTime) {
  const Workload workload = workload_of(
      "Vulkan Timings:\n"
      "MUL_MAT_ADD MUL_MAT_VEC q8_0 m=64 n=1 k=256: 10 x 20 us = 200 us (102.35 GFLOPS/s)\n"
      "MUL_MAT_ID_VEC q8_0 m=512 n=4 k=1024 n_expert=32: 8 x 5 us = 40 us\n"
      "MUL_MAT_ID_MUL MUL_MAT_ID_VEC q8_0 m=1024 n=4 k=512 n_expert=32: 4 x 5 us = 20 us\n"
      "RMS_NORM_MUL RMS_NORM(1024,1,1,1): 8 x 2.5 us = 20 us\n"
      "FLASH_ATTN_EXT dst(32,6,5,1),  q(64,5,6,1),  k(64,256,2,1),  v(32,256,2,1),  m(256,64,1,1): 1 x 7 us = 7 us\n"
      "CONV_2D M=Cout=1, K=Cin*KW*KH=2, N=N*OW*OH=3: 1 x 3 us = 3 us\n"
      "Total time: 300 us.\n"
      "Vulkan Timings:\n"
      "MUL_MAT_VEC q8_0 m=64 n=1 k=256: 2 x 0.5 ms\n"
      "MUL_MAT m=64 n=8 k=32: 3 x 2 us\n"
      "SOFT_MAX, MUL_MAT q4_0 m=64 n=9 k=256 batch=2: 5 x 10 us = 50 us\n");
  EXPECT_THAT(uses_of(workload),
              ElementsAre(use("MUL_MAT(type_a=q8_0,m=64)", 12, 1200),
                          use("MUL_MAT_ID(type_a=q8_0,n_mats=32,n_used=4,b=1,m=512,k=1024)", 8, 40),
                          use("MUL_MAT_ID(type_a=q8_0,n_mats=32,n_used=4,b=0,m=1024,k=512)", 4, 20),
                          use("RMS_NORM(ne=[1024,1,1,1],mul=1)", 8, 20),
                          use("FLASH_ATTN_EXT(hsk=64,hsv=32,nh=2,nr23=[3,1],kv=256,nb=5,permute=[0,2,1,3])", 1, 7),
                          use("MUL_MAT(type_a=q4_0,m=64,n=9,bs=[2,1])", 5)));
  EXPECT_THAT(gaps_of(workload),
              ElementsAre("CONV_2D op x1 3 us", "MUL_MAT no_shape x3 6 us", "SOFT_MAX no_shape x5 0 us",
                          "(several) no_shape x0 50 us", "(unknown) no_shape x0 10 us"));
  EXPECT_THAT(refusal([] { workload_of("\nADD: 2 x 1,5 us = 3 us"); }), StartsWith("file:2: '1,5 us' is not a time"));
}

TEST(WorkloadTensors, ACaseComesBackFromItsOwnTestLine) {
  std::vector<Case> cases;
  for (const Op* op : all_ops()) {
    for (const Case& shape : suite_cases("quick", *op)) cases.push_back(shape);
  }
  for (const char* text :
       {"MUL_MAT(m=16,n=3,bs=[2,3],nr=[2,1],per=[0,2,1,3])", "MUL_MAT(n=1,k=128,k_v=256)",
        "MUL_MAT(type_b=f16,n=2,k_v=320)", "MUL_MAT_ID(b=0,n=3)", "GET_ROWS(r=4,be1=7,v=1)",
        "SUM_ROWS(ne=[11,5,6,3],permute=1,row_pad=2)",
        "SOFT_MAX(ne=[16,2,3,1],mask=1,sinks=1,m_prec=f16,nr23=[2,1],scale=0.1,max_bias=8)",
        "CROSS_ENTROPY_LOSS(row_pad=3)", "GATED_LINEAR_ATTN(n_seqs=2,scale=0.3)",
        "GATED_DELTA_NET(n_seqs=2,v_repeat=2,permuted=1,kda=1,K=3)",
        "FLASH_ATTN_EXT(hsv=64,nh=2,nr23=[3,2],sinks=1,max_bias=8,type_K=q8_0,permute=[0,2,1,3],scale=0.5)",
        "RMS_NORM(eps=0.25)", "GLU(swapped=1,op=geglu)", "GLU(v=1,split=1,op=swiglu_oai,alpha=1.5,limit=7)",
        "MUL(nr=[2,1,3,1])", "ROPE(n_dims=8,mode=2,fs=0.5,ef=1,ff=1,freq_base=500000,n_ctx_orig=4096,beta_fast=32)"}) {
    cases.push_back(parse_case(text));
  }
  for (const Case& shape : cases) {
    const auto number = usual_ggml_number(find_op(shape.op()));
    const auto line = number ? ggml_test_line(shape, Precision::F32, *number, "a name") : std::nullopt;
    if (!line) continue;
    EXPECT_THAT(uses_of(workload_of(*line)),
                ElementsAre(use(shape.text(), 1, 0, find_op(shape.op()).cost(shape).on_matrix_units ? "f32" : "any")));
  }
}

TEST(WorkloadTensors, ATensorsNameMayHoldAnything) {
  for (const std::string name : {"(view)", "Vulkan0#ne=1#0"}) {
    const std::string text = "SUM_ROWS(name=" + name + ",type=f32,ne=[1,4,1,1],op_params=[],sources=f32[8,4,1,1])";
    for (const char* after : {": OK", " # a comment"}) {
      EXPECT_THAT(uses_of(workload_of(text + after)), ElementsAre(use("SUM_ROWS(ne=[8,4,1,1])")));
    }
  }
}

TEST(WorkloadTensors, AnyOtherLayoutIsListedWithWhatDiffers) {
  const std::string product = "MUL_MAT(type=f32,ne=[8,2,1,1],op_params=";
  for (const BadInput& other : std::vector<BadInput>{
           {product + "[],sources=q8_0[128,8,1,1],f32[128,2,1,1]nb[8,4,1024,1024])", "src1 as f32[128,2,1,1]nb[8,4,"},
           {product + "[],sources=q8_0[128,8,1,1]nb[34,272,2176,2176],f32[128,2,1,1])", "a dense src1 beside a view"},
           {product + "[1:1],sources=q8_0[128,8,1,1],f32[128,2,1,1])", "op_params [0,1,"},
           {product + "[],sources=q8_0[128,8,1,1])", "the sources are not"},
           {product + "[],sources=q8_0[128,8,0,1],f32[128,2,1,1])", "a tensor is empty"},
           {"SOFT_MAX(type=f32,ne=[8,2,1,1],op_params=[],sources=f32[8,2,1,1]nb[4,64,128,128])", "dst as a dense"}}) {
    const Workload workload = workload_of(other.text);
    EXPECT_THAT(workload.items(), IsEmpty());
    EXPECT_THAT(workload.left_out().at(0).gap.reason, HasSubstr(other.complaint));
  }
  EXPECT_THAT(uses_of(workload_of(
                  "SOFT_MAX(type=f32,ne=[8,2,4,1],op_params=[0:1040187392],sources=f32[8,2,4,1],f16[8,64,1,1])")),
              ElementsAre(use("SOFT_MAX(ne=[8,2,1,1],mask=1,m_prec=f16,nr23=[4,1],scale=0.125)")));
}

// The sample as a ggml would write it that has one more op, at `place`.
std::string with_op_inserted(int64_t place) {
  std::string text;
  for (const std::string& line : split_lines(sample_text(kTestFile))) {
    const int64_t number = parse_integer(line.substr(0, line.find(' '))).value();
    text += fmt::format("{}{}\n", number + (number >= place ? 1 : 0), line.substr(line.find(' ')));
  }
  return text;
}

WorkloadOptions header_with_op_inserted(int64_t place) {
  std::vector<std::string> ops = usual_ggml_ops();
  ops.insert(ops.begin() + place, "NOVEL");
  const std::string header = "// GGML_OP_NONE }\nenum ggml_op { /* GGML_OP_X, */ GGML_OP_" +
                             join(ops, ", // a, b\n GGML_OP_") + ",\n GGML_OP_COUNT,\n};";
  return {.header_ops = read_ggml_ops(header, "ggml.h")};
}

TEST(WorkloadOpNumbers, ShiftedOnesAreToldByTheirTensorsOrByTheHeader) {
  const auto expected = uses_of(workload_of(sample_text(kTestFile)));
  EXPECT_EQ(uses_of(workload_of(with_op_inserted(31))), expected);
  EXPECT_EQ(uses_of(workload_of(with_op_inserted(3), header_with_op_inserted(3))), expected);

  // SUM_ROWS cannot be told from MEAN, and no op beside it has a known number.
  const Workload unsure = workload_of(with_op_inserted(3));
  EXPECT_THAT(unsure.items(), SizeIs(39));
  EXPECT_THAT(gaps_of(unsure), Contains("op 16 op x3 0 us"));

  EXPECT_THAT(refusal([] { workload_of(sample_text(kTestFile), header_with_op_inserted(3)); }),
              HasSubstr("op 29 is L2_NORM in the ggml.h, but has the tensors of MUL_MAT"));
  EXPECT_THAT(refusal([] { read_ggml_ops("int x;", "x.h"); }), HasSubstr("x.h has no enum ggml_op"));
}

TEST(WorkloadOpNumbers, AnOpWithTheSameTensorsIsNotMistakenAndAGuessIsNamed) {
  const Workload workload = workload_of(
      "2 0 32 32 1 1 0 2 0 32 32 1 1 4 128 4096 4096 0 32 32 1 1 4 128 4096 4096 sum\n"
      "15 0 1 4 1 1 0 1 0 8 4 1 1 4 32 128 128 -\n"
      "17 0 1 4 1 1 0 1 0 8 4 1 1 4 32 128 128 -\n");
  EXPECT_THAT(uses_of(workload), ElementsAre(use("ADD(ne=[32,32,1,1])"), use("SUM_ROWS(ne=[8,4,1,1])")));
  EXPECT_THAT(gaps_of(workload), ElementsAre("MEAN op x1 0 us"));
  EXPECT_THAT(workload.notes(), ElementsAre(HasSubstr("15 is SUM_ROWS")));
  EXPECT_THAT(refusal([] { workload_of("\n15 0 1 4 1 1 0 1 0 8 4 1 1 4 32"); }), StartsWith("file:2: the line ends"));
}

TEST(CaseLists, TakeEveryKindOfBulletBelowABannerWithBrackets) {
  const std::string one = "SUM_ROWS(ne=[8,2,1,1])";
  EXPECT_THAT(uses_of(workload_of(fmt::format("Shapes (batch=1, fp4)\n• {0}\n+ {0}\n1. {0}\n12) {0}\n", one))),
              ElementsAre(use(one, 4)));
}

TEST(CaseLists, TakeTheCasesOfAMarkdownTable) {
  const std::string one = "SUM_ROWS(ne=[8,2,1,1])";
  const std::string table =
      "| Case (new) | µs |\n|---|--:|\n| `{0}` | 2.1 (a) |\n| slower | <code>{0}/cold</code> |\n{0} | 3\n";
  EXPECT_THAT(uses_of(workload_of(fmt::format(fmt::runtime(table), one))), ElementsAre(use(one, 3)));
  EXPECT_THAT(refusal([] { workload_of("| SUM_ROW(ne=[8,2,1,1]) | 1 |"); }), HasSubstr("did you mean SUM_ROWS"));
}

TEST(PerfLogs, KeepTheCasesThatWereAddedToThem) {
  const std::string log = "Vulkan Timings:\nADD: 2 x 3 us = 6 us\nTotal time: 6 us.\n";
  EXPECT_THAT(uses_of(workload_of(log + "SOFT_MAX(ne=[64,2,1,1]) # note: hot\n")),
              ElementsAre(use("SOFT_MAX(ne=[64,2,1,1])")));
  EXPECT_THAT(workload_of("  SUM_ROWS(type=f32,ne=[8,2,1,1]): OK\n" + log).notes(), Contains(HasSubstr("left out")));
}

}  // namespace
}  // namespace vkb::test
