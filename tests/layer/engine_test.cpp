// An unmodified llama.cpp under the layer.
#include <cstring>
#include <fstream>

#include "base/text.h"
#include "layer/rules.h"
#include "ops/registry.h"
#include "support/devices.h"
#include "support/edited.h"
#include "support/unchecked_winner.h"
#include "support/validated.h"

namespace vkb::test {
namespace {

class InEngine : public Validated {
 protected:
  static constexpr const char* kFusedProduct = "MUL_MAT(type_a=q8_0,m=256,n=1,k=256,add=1)";

  void SetUp() override {
    if (!std::filesystem::exists(program_)) GTEST_SKIP() << "llama.cpp is not installed";
    // Otherwise ggml passes over lavapipe.
    set_variable("GGML_VK_VISIBLE_DEVICES", "0");
  }

  // Makes it, and the logits that the engine gives alone.
  void use_model(const std::string& shape, int tokens = 32, const std::string& format = "q8_0",
                 const Arguments& batches = {}) {
    ASSERT_EQ(Child(test_file("layer/make_model.py"), {shape, format, path("model.gguf")}).wait().exit_code, 0);
    command_ = {"--", program_, path("model.gguf"), path("logits"), std::to_string(tokens)};
    command_ = command_ + batches;
    const Finished alone = Child(program_, {command_.begin() + 2, command_.end()}).wait();
    ASSERT_EQ(alone.exit_code, 0) << alone;
    alone_ = take_logits();
    batches_ = tokens + 2;
  }

  void use_graphs(const std::string& kind, size_t results) {
    command_ = {"--", build_folder() / "bin/graphs", path("logits"), kind};
    ASSERT_EQ(Child(command_[1], {command_.begin() + 2, command_.end()}).wait().exit_code, 0);
    alone_ = take_logits();
    batches_ = results;
  }

  void use_eight_bit_activations() {
    set_variable("LD_PRELOAD", build_folder() / "tests/libfast_dot_products.so");
    for (const char* name : {"GGML_VK_FORCE_MMVQ", "GGML_VK_DISABLE_COOPMAT", "GGML_VK_DISABLE_COOPMAT2"})
      set_variable(name, "1");
  }

  std::string take_logits() const {
    const std::string logits = read_file(path("logits"));
    std::filesystem::remove(path("logits"));
    return logits;
  }

  // Of the batch that is furthest from the engine's own.
  double logits_nmse() const {
    const std::string logits = take_logits();
    EXPECT_EQ(logits.size(), alone_.size());
    std::vector<double> errors(batches_);
    std::vector<double> energies(batches_);
    for (size_t at = 0; at < std::min(logits.size(), alone_.size()); at += sizeof(float)) {
      float ours = 0;
      float theirs = 0;
      std::memcpy(&ours, &logits[at], sizeof ours);
      std::memcpy(&theirs, &alone_[at], sizeof theirs);
      errors[at * batches_ / alone_.size()] += std::isfinite(ours) ? std::pow(ours - theirs, 2) : INFINITY;
      energies[at * batches_ / alone_.size()] += std::pow(theirs, 2);
    }
    std::ranges::transform(errors, energies, errors.begin(), std::divides());
    return std::ranges::max(errors);
  }

  Finished exec(const Arguments& options) {
    Finished finished = vkbench(Arguments{"exec", "--summary", path("summary.json")} + options + command_);
    EXPECT_EQ(finished.exit_code, 0) << finished;
    summary_ = Json::parse(read_file(path("summary.json")));
    return finished;
  }

  // ggml binds more than its shaders touch, so some of its own dispatches look like hazards. Substitutes have no names.
  void exec_under_validation() {
    validate();
    set_variable("GGML_VK_DEBUG_MARKERS", "1");
    const auto of_engine = objections(Child(command_[1], {command_.begin() + 2, command_.end()}).wait());
    EXPECT_THAT(of_engine, Each(Not(testing::EndsWith("vkCmdDispatch"))));
    EXPECT_THAT(objections(exec({"--force"})), testing::IsSubsetOf(of_engine));
    set_variable("VK_INSTANCE_LAYERS", "");
  }

  // The calls that were substituted, at the cases and by the kernels that hold all these texts.
  size_t substituted(const std::vector<std::string>& parts) const {
    size_t calls = 0;
    for (const Json& site : summary_.at("sites")) {
      const auto is_part = [&](const std::string& part) {
        return (site.at("case").dump() + site.at("kernel").dump()).find(part) != std::string::npos;
      };
      if (!site.at("kernel").is_null() && std::ranges::all_of(parts, is_part)) calls += site.at("calls").get<size_t>();
    }
    return calls;
  }

  void tune_and_serve() {
    const Json report =
        vkbench_json(Arguments{"tune", "--budget", "1", "--precision", "f32", "--tokens", "1"} + command_);
    const Json& engine = report.at("engine");
    EXPECT_THAT(report.at("results"), Not(IsEmpty()));
    EXPECT_EQ(report.at("cache"), "cold");
    EXPECT_GT(engine.at("covered"), 0.3);
    EXPECT_LE(engine.at("after_us"), engine.at("before_us"));
    EXPECT_THAT(engine.at("exec").get<std::string>(), StartsWith("vkbench exec --precision f32 -- "));
    EXPECT_LT(logits_nmse(), 1e-3);

    exec_under_validation();
    const double nmse = logits_nmse();
    EXPECT_GT(nmse, 0);
    // The engine sums a prompt's products in fp16.
    EXPECT_LT(nmse, 1e-3);
  }

  void expect_untouched(const Arguments& options, const std::string& cause) {
    const Finished finished = exec(options + Arguments{"--force"});
    EXPECT_THAT(finished.err, HasSubstr(cause));
    EXPECT_EQ(summary_.at("substituted"), 0);
    EXPECT_GT(summary_.at("untouched"), 0);
    EXPECT_TRUE(take_logits() == alone_) << cause;
  }

  void use_rules(const std::string& before, const std::string& after) {
    set_variable("VKBENCH_ENGINE_RULES",
                 write("rules.toml",
                       edited(std::string(layer::engine_files().at("configs/engines/ggml.toml")), {{before, after}})));
  }

  const std::string program_ = build_folder() / "bin/logits";
  Arguments command_;
  std::string alone_;
  size_t batches_ = 0;
  Json summary_;
};

TEST_F(InEngine, ADenseModelIsTunedAndServed) {
  use_model("square");
  tune_and_serve();
  EXPECT_GT(substituted({"MUL_MAT(", "m=512,n=1,"}), 0U);
  EXPECT_GT(substituted({"MUL_MAT(", "n=1,", "add=1"}), 0U);
  EXPECT_GT(substituted({"MUL_MAT(type_a=q8_0", "n=4,"}), 0U);
  EXPECT_GT(substituted({"MUL_MAT(type_a=q8_0", "n=12,"}), 0U);
  for (const char* op : {"SOFT_MAX(", "RMS_NORM(", "GLU(", "ROPE(", "ADD("}) EXPECT_GT(substituted({op}), 0U) << op;

  EXPECT_GT(substituted({"norm_mm_"}), 0U);

  EXPECT_GT(summary_.at("reused"), 0);
  exec({"--force"});
  const std::string from_replicas = take_logits();
  set_variable("VKBENCH_REPLICAS", "0");
  exec({"--force"});
  EXPECT_EQ(summary_.at("reused"), 0);
  EXPECT_TRUE(take_logits() == from_replicas);
  set_variable("VKBENCH_REPLICAS", "");

  // Counts of tokens that tuning did not see.
  command_.insert(command_.end(), {"19", "3"});
  exec({"--force"});
  EXPECT_GT(substituted({"MUL_MAT(type_a=q8_0", "n=19,"}), 0U);
  EXPECT_GT(substituted({"MUL_MAT(type_a=q8_0", "n=3,"}), 0U);
}

TEST_F(InEngine, AModelOfKQuantsIsTunedAndServed) {
  use_model("square", 8, "q4_k_m", {"1", "1"});
  tune_and_serve();
  EXPECT_THAT(query("SELECT DISTINCT program || ' ' || model AS value FROM engine_gains"),
              ElementsAre("logits model.gguf"));
  EXPECT_GT(substituted({"MUL_MAT(type_a=q4_K", "n=1,"}), 0U);
  EXPECT_GT(substituted({"MUL_MAT(type_a=q6_K", "n=1,"}), 0U);
}

TEST_F(InEngine, EightBitActivationsAreServed) {
  use_eight_bit_activations();
  use_model("square-all", 8, "q4_0");
  Arguments run{"run", "--budget", "1", "--precision", "i8"};
  const Json profile = vkbench_json(Arguments{"profile"} + command_);
  for (const Json& row : profile.at("dispatches")) {
    if (row.at("name").dump().find("q4_0_q8_1") != std::string::npos) run.insert(run.end(), {"--case", row.at("case")});
  }
  vkbench_json(run);
  exec_under_validation();
  for (const char* op : {"MUL_MAT(", "MUL_MAT_ID("}) {
    for (const char* columns : {",n=1,", ",n=12,"}) EXPECT_GT(substituted({op, columns}), 0U) << op << columns;
  }
  EXPECT_GT(substituted({"MUL_MAT(", ",n=4,"}), 0U);
  const double nmse = logits_nmse();
  EXPECT_GT(nmse, 0);
  EXPECT_LT(nmse, 1e-3);
}

TEST_F(InEngine, VariablesAloneSwitchTheLayerOn) {
  use_model("square", 8);
  vkbench_json({"run", "--case", kFusedProduct, "--budget", "1", "--precision", "f32", "--cache", "cold"});
  EXPECT_THAT(vkbench({"export", "--format", "json", "--stored-only"}).err, HasSubstr("--cache cold exports those"));
  vkbench_json({"export", "--format", "table", "--cache", "cold", "--stored-only", "--output", path("tuning.table")});
  set_variable("VK_LAYER_PATH", "");
  set_variable("VK_ADD_LAYER_PATH", build_folder() / "lib/vkbench");
  set_variable("VK_INSTANCE_LAYERS", "VK_LAYER_VKBENCH_engine");
  set_variable("GGML_VK_DEBUG_MARKERS", "1");
  set_variable("VKBENCH_TABLE", path("tuning.table"));
  set_variable("VKBENCH_SUMMARY", path("summary.json"));
  set_variable("VKBENCH_FORCE", "1");
  ASSERT_EQ(Child(program_, {command_.begin() + 2, command_.end()}).wait().exit_code, 0);
  summary_ = Json::parse(read_file(path("summary.json")));
  EXPECT_GT(substituted({"add=1"}), 0U);
  EXPECT_LT(logits_nmse(), 1e-6);
}

TEST_F(InEngine, ATuningThatWasCutShortGoesOnWithAnotherCase) {
  use_model("square", 4, "q8_0", {"1", "1"});
  const Arguments tune = Arguments{"tune", "--time-limit", "0.1s", "--budget", "2", "--precision", "f32"} + command_;
  for (const size_t cases : {1, 2}) {
    EXPECT_THAT(vkbench(tune).err, AllOf(HasSubstr("No time was left for"), HasSubstr("time limit was too short")));
    EXPECT_EQ(count_rows("(SELECT DISTINCT case_text FROM choices)"), cases);
  }
}

TEST_F(InEngine, AModelOfExpertsIsTunedAndServed) {
  use_model("square-moe");
  tune_and_serve();
  EXPECT_GT(substituted({"MUL_MAT_ID(", "b=1,", "n=1,"}), 0U);
  EXPECT_GT(substituted({"MUL_MAT_ID(", "mul=1"}), 0U);
  EXPECT_GT(substituted({"MUL_MAT_ID(", "n=12,"}), 0U);
}

TEST_F(InEngine, AttentionIsServedAsAQuantisedContextGrows) {
  set_variable("FLASH_ATTENTION", "q8_0");
  use_model("square", 8, "q8_0", {"600", "4"});
  const Json profile = vkbench_json(Arguments{"profile"} + command_);
  Arguments run{"run", "--budget", "1", "--ranges"};
  for (const Json& row : profile.at("dispatches")) {
    if (row.at("case").dump().find("FLASH_ATTN_EXT(") == std::string::npos) continue;
    const Case shape = parse_case(row.at("case").get<std::string>());
    // At half the keys, so that only its range can serve it.
    if (shape.integer("nb") == 1) run.insert(run.end(), {"--case", shape.with("kv", shape.integer("kv") / 2).text()});
  }
  vkbench_json(run);
  vkbench_json(
      {"run", "--budget", "1", "--precision", "f32", "--case", "RMS_NORM_MUL_MAT(type_a=q8_0,m=256,eps=1e-5)"});
  exec_under_validation();
  EXPECT_GT(substituted({"norm_mm_"}), 0U);
  EXPECT_GT(substituted({"FLASH_ATTN_EXT(", "kv=768,nb=1,", "type_K=q8_0"}), 0U) << summary_.dump(1);
  EXPECT_GT(substituted({"FLASH_ATTN_EXT(", "kv=768,nb=4,"}), 0U);
  const double nmse = logits_nmse();
  EXPECT_GT(nmse, 0);
  EXPECT_LT(nmse, 1e-3);
}

TEST_F(InEngine, AShaderThatVkbenchHasNoOpForGetsOtherConstants) {
  set_vector_width(256);
  use_model("square", 32, "iq3_s", {"1", "1"});
  EXPECT_GT(
      vkbench_json(Arguments{"tune", "--budget", "1", "--time-limit", "20s"} + command_).at("engine").at("covered"), 0);
  // As if these had won, which on a CPU is not to be relied on.
  query(R"(UPDATE engine_constants SET config = '{"BLOCK_SIZE": 64, "NUM_ROWS": 4}' WHERE shader LIKE 'mul_mat_vec%')");
  exec_under_validation();
  EXPECT_GT(substituted({"type_a=iq3_s"}), 0U);
  EXPECT_THAT(summary_.dump(), HasSubstr("mul_mat_vec_iq3_s_f32_f32 BLOCK_SIZE=64 NUM_ROWS=4"));
  EXPECT_LT(logits_nmse(), 1e-5);

  // This shader needs 16 threads for a block.
  query(R"(UPDATE engine_constants SET config = '{"BLOCK_SIZE": 8, "NUM_ROWS": 4}')");
  exec({"--force"});
  EXPECT_EQ(substituted({"type_a=iq3_s"}), 0U);
  // At the first tokens, attention gives the right result with wrong constants.
  EXPECT_EQ(count_rows("engine_constants WHERE case_text LIKE '%bs=[4,1]%'"), 0U);
}

TEST_F(InEngine, TheRecurrencesRowSumsAndConvertedActivationsAreServed) {
  use_graphs("ops", 6);
  Arguments run{"run", "--budget", "1", "--precision", "f32"};
  const Json profile = vkbench_json(Arguments{"profile"} + command_);
  for (const Json& row : profile.at("dispatches")) {
    if (!row.at("case").is_null()) run.insert(run.end(), {"--case", row.at("case")});
  }
  vkbench_json(run);

  exec_under_validation();
  // A cast from a view that is not aligned counts as no conversion, so that product reads the halves.
  for (const char* part :
       {"RWKV_WKV6(", "RWKV_WKV7(", "GATED_DELTA_NET(", "SUM_ROWS(", "q8_0,type_b=f32", "q8_0,type_b=f16"})
    EXPECT_EQ(substituted({part}), 3U) << part << summary_.dump(1);
  EXPECT_LT(logits_nmse(), 1e-6);
}

TEST_F(InEngine, ALeadIsFusedUnlessBuffersOverlap) {
  use_graphs("chains", 5);
  vkbench_json({"run", "--budget", "1", "--precision", "f32", "--case", "MUL_MAT(type_a=q8_0,m={16,128})", "--case",
                "RMS_NORM_MUL_MAT(type_a=q8_0,m={16,64,128},eps=1e-5)", "--case", "GLU_MUL_MAT(type_a=q8_0,m=32)"});

  exec_under_validation();
  EXPECT_LT(logits_nmse(), 1e-6);
  EXPECT_GT(substituted({"m=64,", "norm_mm_"}), 0U) << summary_.dump(1);
  EXPECT_GT(substituted({"m=32,", "gate_mm_"}), 0U);
  for (const char* declined : {"m=128,", "m=16,"}) {
    EXPECT_EQ(substituted({declined, "norm_mm_"}), 0U) << declined;
    EXPECT_GT(substituted({declined, "\"mm_"}), 0U) << declined;
  }

  set_variable("VKBENCH_FUSION", "0");
  exec({"--force"});
  EXPECT_EQ(substituted({"_mm_"}), 0U);
}

TEST_F(InEngine, ProductsShareTheirPreparationWhileTheirInputStands) {
  use_eight_bit_activations();
  use_graphs("siblings", 6);
  vkbench_json({"run", "--budget", "1", "--precision", "i8", "--kernel", "mm_byte_tiles", "--case",
                "MUL_MAT(type_a=q8_0,m={64,256},n=16)"});

  exec_under_validation();
  EXPECT_LT(logits_nmse(), 1e-3);
  // In each of three rounds.
  EXPECT_EQ(substituted({"mm_byte_tiles"}), 15U) << summary_.dump(1);
  EXPECT_EQ(summary_.at("shared"), 6);
}

TEST_F(InEngine, ACheckServesTheRestOfItsOwnBatch) {
  constexpr size_t calls = 200;
  use_graphs("many", calls);
  vkbench_json({"run", "--budget", "1", "--precision", "f32", "--case", "SUM_ROWS(ne=[300,7,1,1])"});
  exec_under_validation();
  // Of four batches.
  EXPECT_GT(substituted({"SUM_ROWS("}), 3 * calls) << summary_.dump(1);
  EXPECT_LT(logits_nmse(), 1e-6);
}

TEST_F(InEngine, AFaultLeavesTheLogitsAsTheyWere) {
  use_model("square", 8);
  expect_untouched({}, "nothing is tuned");

  vkbench_json({"run", "--case", kFusedProduct, "--budget", "1", "--precision", "f32", "--cache", "cold"});
  exec({"--force"});
  EXPECT_GT(substituted({"add=1"}), 0U);
  EXPECT_LT(logits_nmse(), 1e-6);

  use_rules(R"(sources = ["'a'", "'b'", "add > 0 ? 'addend0')", R"(sources = ["'a'", "'b'", "add > 0 ? 'b')");
  expect_untouched({}, "failed its check against the engine's result");
  use_rules(R"("repeats3",)", R"("repeats3", "newer",)");
  expect_untouched({}, "a version of the engine that vkbench does not know");
  use_rules(R"(row = "m")", R"(row = "mm")");
  expect_untouched({}, "unknown name 'mm'");
  set_variable("VKBENCH_ENGINE_RULES", "");

  vkbench_json({"export", "--format", "table", "--cache", "cold", "--stored-only", "--output", path("good.table")});
  const std::string good = read_file(path("good.table"));
  expect_untouched({"--table", write("short.table", good.substr(0, good.size() / 2))}, "short.table");
  std::string flipped = good;
  flipped[good.find("GLSL.std.450") + 100] ^= 1;
  expect_untouched({"--table", write("flipped.table", flipped)}, "damaged");
  expect_untouched({"--table", path("missing.table")}, "missing.table");

  // This kernel knows no addend.
  Database wrong(path("wrong.db"));
  wrong.select(open_lavapipe()->device());
  write("half_product.comp", read_file(test_file("kernels/half_product.comp")));
  const std::string manifest = edited(read_file(test_file("kernels/half_product.toml")), {{"f16\"", "f32\""}});
  store_unchecked_winner(wrong, parse_case(kFusedProduct), load_kernel(write("wrong.toml", manifest)), {});
  expect_untouched({"--db", path("wrong.db")}, "half_product failed its check");
}

TEST_F(InEngine, AProfileRanksShadersAndACaptureIsTuned) {
  use_model("square", 8, "nvfp4");
  const Json profile = vkbench_json(Arguments{"profile", "--trace", path("trace.json")} + command_);
  EXPECT_TRUE(take_logits() == alone_);
  double shares = 0;
  size_t calls = 0;
  std::map<std::string, Json> by_name;
  for (const Json& row : profile.at("dispatches")) {
    shares += row.at("share").get<double>();
    calls += row.at("count").get<size_t>();
    EXPECT_LE(row.at("time_us"), profile.at("dispatches")[0].at("time_us"));
    by_name[row.at("case").is_null() ? row.at("name") : row.at("case")] = row;
  }
  EXPECT_NEAR(shares, 1, 1e-9);
  EXPECT_TRUE(by_name.contains("set_rows_f16_i64"));
  // One for each of ten batches, twice.
  const Json& output = by_name.at(parse_case("MUL_MAT(type_a=nvfp4,m=512,n=1,k=256)").text());
  EXPECT_EQ(output.at("count"), 20);
  EXPECT_GT(output.at("ceiling_share"), 0);
  EXPECT_EQ(Json::parse(read_file(path("trace.json"))).at("traceEvents").size(), calls + 1);

  const Arguments capture{"capture", "--match", "m=512,n=1,", "--output", path("captured")};
  const std::string manifest = vkbench_json(capture + command_).at("manifest");
  EXPECT_TRUE(take_logits() == alone_);
  EXPECT_THAT(complaint(capture + command_), HasSubstr("exists already"));
  // A wider workgroup of this shader has no more rows.
  const Json tuned =
      vkbench_json({"run", "--kernel", manifest, "--set", "WG=32", "--set", "FEWER=0,1", "--strategy", "exhaustive"});
  EXPECT_THAT(by_parameter(tuned, "FEWER", "status"), ElementsAre(testing::Pair(0, "ok"), testing::Pair(1, "wrong")));
  EXPECT_THAT(
      complaint(Arguments{"capture", "--match", "absent", "--output", path("none")} + command_, ExitCode::CheckFailed),
      HasSubstr("rms_norm_mul_f32"));
}

}  // namespace
}  // namespace vkb::test
