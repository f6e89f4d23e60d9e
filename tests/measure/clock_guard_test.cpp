#include "measure/clock_guard.h"

#include "support/checks.h"

namespace vkb::test {
namespace {

// As an H200 behaves: after idling it is five times slower, and perfectly steady, for 0.4 s of work.
struct FakeClock final : Clock {
  void heat(double seconds) override { worked_seconds += seconds; }
  double canary_us() override { return 40 * slowdown(); }
  double slowdown() const { return worked_seconds < 0.4 ? 5 : throttling; }
  void idle() { worked_seconds = 0; }

  double worked_seconds = 0;
  double throttling = 1;
};

class GuardedClock : public testing::Test {
 protected:
  // A kernel that takes 100 us at full clock.
  Outcome measure(const std::function<void()>& meanwhile = [] {}) {
    return guard_.guard([&] {
      meanwhile();
      return Outcome{.samples_us = {100 * clock_.slowdown()}};
    });
  }

  FakeClock clock_;
  ClockGuard guard_{clock_};
};

TEST_F(GuardedClock, ASteadyColdClockIsNotTakenForAHotOne) { EXPECT_THAT(measure().samples_us, ElementsAre(100)); }

TEST_F(GuardedClock, HeatsAgainAfterAPause) {
  measure();
  clock_.idle();
  const Outcome outcome = measure();
  EXPECT_THAT(outcome.samples_us, ElementsAre(100));
  EXPECT_EQ(outcome.canary, 1);
}

TEST_F(GuardedClock, SpendsNothingOnADeviceThatIsStillHot) {
  measure();
  const double before = clock_.worked_seconds;
  measure();
  EXPECT_EQ(clock_.worked_seconds, before);
}

TEST_F(GuardedClock, RepeatsAMeasurementDuringWhichTheClockFell) {
  int attempts = 0;
  const Outcome outcome = measure([&] {
    if (++attempts == 1) clock_.idle();
  });
  EXPECT_EQ(attempts, 2);
  EXPECT_THAT(outcome.samples_us, ElementsAre(100));
}

TEST_F(GuardedClock, MarksAMeasurementThatItCouldNotKeepHot) {
  EXPECT_EQ(measure([&] { clock_.idle(); }).canary, 5);
}

TEST_F(GuardedClock, ReportsThrottlingAndStopsHeatingAgainstIt) {
  measure();
  clock_.throttling = 1.25;
  EXPECT_EQ(measure().canary, 1.25);
  const double before = clock_.worked_seconds;
  EXPECT_EQ(measure().canary, 1.25);
  EXPECT_EQ(clock_.worked_seconds, before);
}

}  // namespace
}  // namespace vkb::test
