#include "layer/objects.h"

#include <gmock/gmock.h>

namespace vkb::test {
namespace {

class DescriptorUpdates : public testing::Test {
 protected:
  bool update(uint32_t first, uint32_t count, uint64_t era = 0) {
    VkWriteDescriptorSet write{};
    write.dstBinding = first;
    write.descriptorCount = count;
    write.descriptorType = type_;
    write.pBufferInfo = &buffers_.at(first);
    return objects_.update(write, era);
  }

  layer::Objects objects_;
  VkDescriptorType type_ = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  std::array<VkDescriptorBufferInfo, 2> buffers_{{{VK_NULL_HANDLE, 0, 64}, {VK_NULL_HANDLE, 256, 64}}};
};

TEST_F(DescriptorUpdates, OnlyAnExactRepeatIsKeptFromTheDriver) {
  EXPECT_TRUE(update(0, 2));
  EXPECT_FALSE(update(0, 2));
  buffers_[1].offset = 512;
  EXPECT_TRUE(update(0, 2));
  buffers_[0].range = 32;
  EXPECT_TRUE(update(0, 2));
  // The write before may have filled an array at binding 0.
  EXPECT_TRUE(update(1, 1));
  EXPECT_FALSE(update(1, 1));
  type_ = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  EXPECT_TRUE(update(1, 1));
  EXPECT_TRUE(update(1, 1));
}

TEST_F(DescriptorUpdates, ARepeatCountsAfterAnythingThatMayHaveChangedTheSet) {
  update(0, 2);
  EXPECT_TRUE(update(0, 2, 1)) << "a buffer's handle may be another's now";
  objects_.to_change(VK_NULL_HANDLE);
  EXPECT_TRUE(update(0, 2, 1));
  objects_.add_set(VK_NULL_HANDLE, VK_NULL_HANDLE);
  EXPECT_TRUE(update(0, 2, 1));
  EXPECT_FALSE(update(0, 2, 1));
}

}  // namespace
}  // namespace vkb::test
