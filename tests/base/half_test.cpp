#include "base/half.h"

#include "support/checks.h"

namespace vkb::test {
namespace {

constexpr uint16_t kInfinity = 0x7C00;

TEST(Half, KnowsItsLandmarks) {
  EXPECT_EQ(half_to_float(0x3C00), 1);
  EXPECT_EQ(half_to_float(0xC100), -2.5F);
  EXPECT_EQ(half_to_float(0x0001), 0x1p-24F);
  EXPECT_EQ(half_to_float(0x7BFF), 65504);
  EXPECT_EQ(half_to_float(0xFC00), -INFINITY);
  EXPECT_TRUE(std::isnan(half_to_float(float_to_half(NAN))));
}

TEST(Half, EveryNumberSurvivesARoundTrip) {
  for (uint16_t bits = 0; bits <= kInfinity; ++bits) {
    ASSERT_EQ(float_to_half(half_to_float(bits)), bits);
    ASSERT_EQ(float_to_half(-half_to_float(bits)), bits | 0x8000);
  }
}

TEST(Half, RoundsToNearestAndTiesToEven) {
  for (uint16_t below = 0; below + 1 < kInfinity; ++below) {
    const auto above = static_cast<uint16_t>(below + 1);
    const float tie = (half_to_float(below) + half_to_float(above)) / 2;
    ASSERT_EQ(float_to_half(std::nextafter(tie, 0.0F)), below);
    ASSERT_EQ(float_to_half(tie), below % 2 == 0 ? below : above);
    ASSERT_EQ(float_to_half(std::nextafter(tie, INFINITY)), above);
  }
}

TEST(Half, OverflowsToInfinity) {
  EXPECT_EQ(float_to_half(65519), 0x7BFF);
  EXPECT_EQ(float_to_half(65520), kInfinity);
  EXPECT_EQ(float_to_half(98304), kInfinity);
}

}  // namespace
}  // namespace vkb::test
