#include "layer/replicas.h"

#include <gmock/gmock.h>

namespace vkb::test {
namespace {

using layer::Replicas;
using testing::ElementsAre;
using testing::IsEmpty;

// What a handle of the test's driver points to.
struct FakeCommands {
  const void* loader_word = nullptr;
  std::vector<uint32_t> given;
};

std::vector<uint32_t>& given_to(VkCommandBuffer commands) { return reinterpret_cast<FakeCommands*>(commands)->given; }

void give(const layer::Driver& /*driver*/, VkCommandBuffer commands, uint32_t first, layer::Tape::Words more) {
  given_to(commands).push_back(first);
  given_to(commands).insert(given_to(commands).end(), more.begin(), more.end());
}

struct FakeDevice {
  const void* loader_word = this;
  std::vector<std::unique_ptr<FakeCommands>> allocated;
  bool is_full = false;
};

layer::Driver fake_driver() {
  layer::Driver driver{};
  driver.vkCreateCommandPool = [](auto...) { return VK_SUCCESS; };
  driver.vkEndCommandBuffer = [](auto...) { return VK_SUCCESS; };
  driver.vkBeginCommandBuffer = [](VkCommandBuffer commands, auto...) {
    given_to(commands).clear();
    return VK_SUCCESS;
  };
  driver.vkAllocateCommandBuffers = [](VkDevice handle, auto /*info*/, VkCommandBuffer* made) {
    auto& device = *reinterpret_cast<FakeDevice*>(handle);
    if (device.is_full) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    *made = reinterpret_cast<VkCommandBuffer>(device.allocated.emplace_back(std::make_unique<FakeCommands>()).get());
    return VK_SUCCESS;
  };
  return driver;
}

class Replicating : public testing::Test {
 protected:
  // Expects the commands in just one place, whichever that is.
  Replicas::Replica record(uint32_t value, uint32_t family = 0) {
    given_to(engine_).clear();
    replicas_.open(engine_, family);
    const std::array<uint32_t, 2> more{7, value};
    EXPECT_TRUE(replicas_.tape_of(engine_)->add<give>(3U, layer::Tape::Words(more)));
    replicas_.tape_of(engine_)->note_set(set(0));
    Replicas::Replica replica = replicas_.close(engine_);
    EXPECT_THAT(given_to(replica ? *replica : engine_), ElementsAre(3, 7, value));
    EXPECT_EQ(given_to(engine_).empty(), replica != nullptr);
    return replica;
  }
  VkDescriptorSet set(size_t index) { return reinterpret_cast<VkDescriptorSet>(&sets_.at(index)); }

  FakeDevice device_;
  FakeCommands commands_;
  std::array<int, 2> sets_{};
  VkCommandBuffer engine_ = reinterpret_cast<VkCommandBuffer>(&commands_);
  Replicas replicas_{reinterpret_cast<VkDevice>(&device_), fake_driver()};
};

TEST_F(Replicating, OnlyAnExactRepeatIsSparedTheDriver) {
  EXPECT_FALSE(record(1));
  EXPECT_TRUE(record(1));
  EXPECT_EQ(replicas_.reuses(), 0U);
  EXPECT_EQ(device_.allocated.at(0)->loader_word, device_.loader_word);
  EXPECT_FALSE(record(2));
  EXPECT_FALSE(record(1, 1));
  EXPECT_TRUE(record(1));
  EXPECT_EQ(replicas_.reuses(), 1U);
}

TEST_F(Replicating, AReplicaIsRecordedAnewAfterWhatMayHaveSpoiltIt) {
  record(1);
  record(1);
  replicas_.note_change(set(1));
  EXPECT_TRUE(record(1));
  replicas_.note_change(set(0));
  EXPECT_FALSE(record(1));
  EXPECT_TRUE(record(1));
  replicas_.forget_all();
  EXPECT_FALSE(record(1));
  EXPECT_TRUE(record(1));
  EXPECT_EQ(replicas_.reuses(), 1U);
}

TEST_F(Replicating, AReplicaThatMayBeRunningIsLeftAlone) {
  record(1);
  const Replicas::Replica running = record(1);
  for (uint32_t value = 1; value < 1000; ++value) {
    record(value);
    EXPECT_NE(record(value), running);
  }
  EXPECT_THAT(given_to(*running), ElementsAre(3, 7, 1));
  EXPECT_LE(device_.allocated.size(), 256U);
}

TEST_F(Replicating, WithoutMemoryTheEnginesBufferGetsTheCommands) {
  device_.is_full = true;
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(record(1));
}

TEST_F(Replicating, AFullTapeIsSpiltInOrderAndAnAbandonedOneIsNot) {
  replicas_.open(engine_, 0);
  FakeCommands second;
  replicas_.open(reinterpret_cast<VkCommandBuffer>(&second), 0);
  std::vector<uint32_t> taped;
  for (uint32_t i = 0; replicas_.tape_of(engine_)->add<give>(i, layer::Tape::Words()); ++i) taped.push_back(i);
  EXPECT_THAT(commands_.given, IsEmpty());
  replicas_.spill(engine_);
  EXPECT_FALSE(replicas_.close(engine_));
  EXPECT_EQ(commands_.given, taped);

  replicas_.open(engine_, 0);
  replicas_.tape_of(engine_)->add<give>(1U, layer::Tape::Words(taped).first(1));
  replicas_.abandon(engine_);
  EXPECT_FALSE(record(1));
  replicas_.switch_off();
  replicas_.open(engine_, 0);
  EXPECT_FALSE(replicas_.tape_of(engine_));
}

}  // namespace
}  // namespace vkb::test
