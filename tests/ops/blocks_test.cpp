#include "ops/blocks.h"

#include <array>

#include "base/npy.h"
#include "ops/registry.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

std::vector<float> decoded(const std::string& format, std::vector<uint8_t> block) {
  const BlockFormat& codec = block_format(format);
  block.resize(codec.type.block_bytes);
  std::vector<float> values(codec.type.block_length);
  codec.decode_row(block, values);
  return values;
}

TEST(Nvfp4, NibblesOfAByteAreEightValuesApart) {
  auto values = decoded("nvfp4", {0x38, 0, 0, 0, 0x07, 0x1F, 0x25, 0x30, 0xC1, 0xDA, 0x66, 0x04});
  values.resize(16);
  EXPECT_THAT(values, ElementsAre(6, -6, 3, 0, 0.5, -1, 4, 2, 0, 0.5, 1, 1.5, -2, -3, 4, 0));
}

TEST(Nvfp4, ScalesAreUnsignedE4m3WithoutNan) {
  const std::map<uint8_t, float> landmarks{{0x00, 0},   {0x01, 0x1p-9F}, {0x08, 0x1p-6F}, {0x38, 1},  {0x77, 240},
                                           {0x7E, 448}, {0x7F, 0},       {0xB8, 1},       {0xFF, 480}};
  for (const auto& [byte, scale] : landmarks) EXPECT_EQ(decoded("nvfp4", {byte, 0, 0, 0, 0x02})[0], scale) << int{byte};
}

TEST(BlockFormats, TheOthersDecodeAsGgmlDefinesThem) {
  const auto mxfp4 = decoded("mxfp4", {128, 0xF1});
  EXPECT_EQ(std::pair(mxfp4[0], mxfp4[16]), std::pair(1.0F, -12.0F));
  // The scale is the fp16 -2.
  const auto q4_0 = decoded("q4_0", {0x00, 0xC0, 0xF0});
  EXPECT_EQ(std::pair(q4_0[0], q4_0[16]), std::pair(16.0F, -14.0F));
  const auto q8_0 = decoded("q8_0", {0x00, 0xC0, 0x80, 0x7F});
  EXPECT_EQ(std::pair(q8_0[0], q8_0[1]), std::pair(256.0F, -254.0F));
}

TEST(BlockFormats, ARowMustBeWholeBlocks) {
  EXPECT_THAT(refusal([] { parse_case("MUL_MAT(k=96)"); }), HasSubstr("no whole number of nvfp4 blocks"));
  EXPECT_THAT(refusal([] { parse_case("GET_ROWS(type=iq2_xs)"); }), HasSubstr("type=iq2_xs is not implemented"));
}

TEST(BlockFormats, ATypeIsReadInAnyLetterCaseAndSpelledAsGgmlDoes) {
  EXPECT_EQ(parse_case("DEQUANT(type=Q4_k)").text(), "DEQUANT(type=q4_K,n=256,m=8)");
}

TEST(BlockFormats, AValueThatIsSetToZeroDecodesToZeroAtEveryScale) {
  using enum Scales;
  for (const BlockFormat& format : block_formats()) {
    Tensors blocks;
    blocks.emplace_back(format.type.block_bytes);
    std::vector<float> values(format.type.block_length);
    for (uint64_t seed = 0; seed < 256; ++seed) {
      format.fill(blocks, 0, {"", seed}, std::array{Ordinary, Any, Smallest, Largest}.at(seed % 4));
      format.set_to_zero(blocks[0].as<uint8_t>().data(), seed % values.size());
      format.decode_row(blocks[0].as<uint8_t>(), values);
      ASSERT_EQ(values[seed % values.size()], 0) << format.type.name << ", seed " << seed;
    }
  }
}

TEST(ProductReference, ASampleReachesEveryRowColumnAndTileAndAgreesWithTheWhole) {
  constexpr size_t size = 1024;
  constexpr size_t tile = 8;
  const Case shape = parse_case("MUL_MAT(m=1024,n=1024,k=2112)");
  const Op& op = find_op(shape.op());
  const Tensors sources = make_inputs(op, shape, {"uniform", 1});
  const Reference sample = op.reference(shape, sources, Coverage::MaySample);
  const Reference whole = op.reference(shape, sources, Coverage::Complete);
  std::set<size_t> rows;
  std::set<size_t> columns;
  std::set<size_t> tiles;
  size_t sampled = 0;
  size_t agreeing = 0;
  for (size_t i = 0; i < size * size; ++i) {
    if (sample.scales.as<float>()[i] == Reference::kNotSampled) continue;
    ++sampled;
    agreeing += sample.values.as<float>()[i] == whole.values.as<float>()[i] ? 1 : 0;
    rows.insert(i % size);
    columns.insert(i / size);
    tiles.insert(i / size / tile * size + i % size / tile);
  }
  EXPECT_LT(sampled, size * size / 2);
  EXPECT_EQ(agreeing, sampled);
  EXPECT_EQ(rows.size() + columns.size(), 2 * size);
  EXPECT_EQ(tiles.size(), size * size / (tile * tile));
}

using BlockEval = Sandbox;

// By bytes, so that the sign of a zero counts.
TEST_F(BlockEval, EveryScaleAndCodeDecodesToTheSameBitsOnTheDevice) {
  std::string blocks;
  for (int scale = 0; scale < 256; ++scale) {
    blocks.append(4, static_cast<char>(scale));
    for (int byte = 0; byte < 32; ++byte) blocks += static_cast<char>(byte % 16 | (byte + 5) % 16 << 4);
  }
  write_npy(path("src0.npy"), {"uint8", {256, 36}, blocks});
  for (const std::string type : {"f32", "f16"}) {
    const auto result = [&](const Arguments& how) {
      vkbench_json(Arguments{"eval", "--case", "DEQUANT(n=64,m=256,type_dst=" + type + ")", "--inputs", path(""),
                             "--output", path("dst.npy")} +
                   how);
      return read_npy(path("dst.npy")).data;
    };
    const std::string exact = result({"--cpu"});
    ASSERT_EQ(exact.size(), sizeof(float) * 256 * 64);
    EXPECT_TRUE(result({"--set", "BITS=0", "--kernel", "dequant_unrolled"}) == exact) << type;
    EXPECT_TRUE(result({"--set", "BITS=1", "--kernel", "dequant_unrolled"}) == exact) << type;
  }
}

// Verification draws only the scales that a quantiser writes. A row has one scale, so its sum is exact in fp16 too.
TEST_F(BlockEval, ProductsReadEveryScaleInEachPlaceAsTheCpuDoes) {
  std::string blocks;
  for (size_t row = 0; row < 1024; ++row) {
    std::string scales(4, '\0');
    scales[row % 4] = static_cast<char>(row / 4);
    blocks += scales + std::string(32, '\x27');
  }
  write_npy(path("src0.npy"), {"uint8", {1024, 36}, blocks});
  const std::vector<float> ones(64, 1);
  write_npy(path("src1.npy"), {"float32", {64}, {reinterpret_cast<const char*>(ones.data()), sizeof(float) * 64}});
  const auto result = [&](const Arguments& how) {
    vkbench_json(
        Arguments{"eval", "--case", "MUL_MAT(m=1024,n=1,k=64)", "--inputs", path(""), "--output", path("dst.npy")} +
        how);
    return read_npy(path("dst.npy")).data;
  };
  const std::string exact = result({"--cpu"});
  EXPECT_TRUE(result({"--kernel", "mm_vector"}) == exact);
  for (const std::string pieces : {"PIECES=2", "PIECES=4"}) {
    EXPECT_TRUE(result({"--kernel", "mm_stream", "--precision", "f16", "--set", "WG=128", "--set", "STEPS=1", "--set",
                        pieces}) == exact)
        << pieces;
  }
  EXPECT_TRUE(result({"--kernel", "mm_queue", "--precision", "f16", "--set", "TEAMS=2", "--set", "GROUPS=64"}) ==
              exact);
}

// Only a matrix taller than those of the edges suite has more than two rounds.
TEST_F(BlockEval, AStreamOfManyRoundsEndsRightInARaggedOne) {
  const Finished verify =
      vkbench({"verify", "--case", "MUL_MAT(m=18401,n=1,k=192)", "--kernel", "mm_stream", "--set", "WG=128", "--set",
               "ROWS=3", "--set", "ROUNDS=3", "--set", "STEPS=1", "--set", "PIECES=4"});
  EXPECT_THAT(verify.out, HasSubstr("1 ok, 0 wrong")) << verify;
}

// Each workgroup draws many tickets, and the check's later runs need the queue to be back at its start.
TEST_F(BlockEval, AQueueHandsOutEveryRowInEveryRun) {
  const Finished verify = vkbench({"verify", "--case", "MUL_MAT(m=18401,n=1,k=576)", "--kernel", "mm_queue", "--set",
                                   "TEAMS=2", "--set", "GROUPS=64"});
  EXPECT_THAT(verify.out, HasSubstr("3 ok, 0 wrong")) << verify;
}

TEST_F(BlockEval, AQueueRefusesRowsSoLongThatItsRegistersWouldSpill) {
  const Finished verify = vkbench({"verify", "--case", "MUL_MAT(m=2048,n=1,k=14336)", "--kernel", "mm_queue", "--set",
                                   "TEAMS=4", "--set", "ROWS=4", "--set", "GROUPS=64"});
  EXPECT_THAT(verify.out + verify.err, HasSubstr("needs WG <= 512")) << verify;
}

TEST_F(BlockEval, ACaseAtWhichNothingRanIsNamedWithItsClass) {
  const Finished verify =
      vkbench({"verify", "--case", "MUL_MAT(m=1024,n={1,2},k=64)", "--kernel", "mm_queue", "--budget", "1"});
  EXPECT_THAT(verify.out, testing::ContainsRegex("nothing of class f16 ran at MUL_MAT[^ ]*,n=2,")) << verify;
}

TEST_F(BlockEval, AnIndexOutOfRangeIsRefused) {
  const std::array<int32_t, 2> indices{1, 5};
  const std::string index_bytes(reinterpret_cast<const char*>(indices.data()), sizeof indices);
  const Arguments files{"--inputs", path(""), "--output", path("dst.npy")};
  write_npy(path("src0.npy"), {"uint8", {5, 36}, std::string(180, '\0')});
  write_npy(path("src1.npy"), {"int32", {2}, index_bytes});
  EXPECT_THAT(complaint(Arguments{"eval", "--case", "GET_ROWS(n=64,m=5,r=2)"} + files),
              HasSubstr("src1 holds the index 5 at position 1, and the rows are 0 to 4"));

  write_npy(path("src1.npy"), {"float32", {64}, std::string(256, '\0')});
  write_npy(path("src2.npy"), {"int32", {2}, index_bytes});
  EXPECT_THAT(complaint(Arguments{"eval", "--case", "MUL_MAT_ID(n_mats=5,n_used=2,b=1,m=1,n=1,k=64)"} + files),
              HasSubstr("the experts are 0 to 4"));
}

}  // namespace
}  // namespace vkb::test
