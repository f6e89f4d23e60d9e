#include "measure/vulkan/device.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using Buffers = Sandbox;
constexpr uint64_t kLarge = 4 << 20;

TEST_F(Buffers, OneIsGivenOutAgainOnlyOnceNobodyHoldsAnyOfIt) {
  gpu::Device device(0);
  gpu::Buffer part = device.allocate(kLarge).slice(16, 16);
  const std::weak_ptr first = part.state;
  const gpu::Buffer second = device.allocate(kLarge);
  EXPECT_NE(second.state, part.state);
  part = {};
  const gpu::Buffer again = device.allocate(kLarge);
  EXPECT_EQ(again.state, first.lock());
  EXPECT_EQ(again.size, kLarge);

  device.allocate(64);
  EXPECT_NE(device.allocate(64, gpu::Memory::Host).host, nullptr);
}

TEST_F(Buffers, SpareOnesDoNotPileUp) {
  gpu::Device device(0);
  const std::weak_ptr large = device.allocate(kLarge).state;
  const std::weak_ptr next = device.allocate(kLarge + 4).state;
  EXPECT_TRUE(large.expired());
  for (uint64_t bytes = 4; bytes < 400; bytes += 4) device.allocate(bytes);
  EXPECT_TRUE(next.expired());
}

}  // namespace
}  // namespace vkb::test
