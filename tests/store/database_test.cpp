#include "store/database.h"
#include "store/staleness.h"

#include "ops/registry.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/inline_kernel.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class Store : public Sandbox {
 protected:
  Store() { start_run(minimal_gpu()); }

  void start_run(const DeviceInfo& device) {
    database_.select(device);
    database_.begin_run("run", {});
  }

  Measured variant(int64_t id, Outcome outcome = {.samples_us = {3, 1, 2}}) const {
    return {kernel_, {{"ID", id}}, Precision::F32, std::move(outcome)};
  }

  void crown(const Measured& winner) {
    database_.record(question_, Stage::Confirm, winner);
    database_.record(question_, winner.precision, {winner, winner, std::nullopt, ""});
  }

  std::string best(Precision precision = Precision::F32) {
    const auto choice = database_.best(question_, precision);
    return choice ? to_text(choice->winner.config) : "none";
  }

  KernelPtr kernel_ = inline_kernel("params.ID = { values = [1, 2] }" + inline_pass());
  Question question_{parse_case("SUM_ROWS")};
  Database database_{database_file()};
};

TEST_F(Store, GivesBackAMeasurementWithItsSamplesAndItsSources) {
  database_.record(question_, Stage::Screen, variant(1, {Status::Ok, "", 1e-12, {3, 1, 2}, 50, 1.02}));
  Database reopened(database_file());
  reopened.select(minimal_gpu());
  const Measured read = reopened.known(question_).at(0);
  EXPECT_TRUE(read.is(variant(1)));
  EXPECT_EQ(read.kernel->sources.files, kernel_->sources.files);
  EXPECT_THAT(read.outcome, testing::FieldsAre(Status::Ok, "", 1e-12, ElementsAre(3, 1, 2), 50, 1.02));
}

TEST_F(Store, KeepsCasesAndCacheModesApart) {
  crown(variant(1));
  EXPECT_EQ(best(), "ID=1");
  EXPECT_FALSE(database_.best({question_.shape, CacheMode::Cold}, Precision::F32));
  EXPECT_FALSE(database_.best({parse_case("SUM_ROWS(permute=1)")}, Precision::F32));
}

TEST_F(Store, AnF16WinnerNeverAnswersForF32) {
  Measured half = variant(2);
  half.precision = Precision::F16;
  crown(half);
  EXPECT_EQ(best(Precision::F16), "ID=2");
  EXPECT_EQ(best(Precision::F32), "none");
}

TEST_F(Store, AnF32WinnerAnswersForF16) {
  crown(variant(1));
  EXPECT_EQ(best(Precision::F16), "ID=1");
}

TEST_F(Store, AWinnerThatFailsLaterGivesWayToTheOneBefore) {
  crown(variant(1));
  crown(variant(2));
  database_.record(question_, Stage::Verify, variant(2, {Status::Wrong, "a race"}));
  EXPECT_EQ(best(), "ID=1");
}

TEST_F(Store, AFailureUnderOneDriverSaysNothingOfAnother) {
  crown(variant(1));
  DeviceInfo other = minimal_gpu();
  ++other.properties.at("driver_id");
  start_run(other);
  database_.record(question_, Stage::Screen, variant(1, {Status::Wrong, "a driver bug"}));
  EXPECT_THAT(database_.devices(), SizeIs(2));
  database_.select(minimal_gpu());
  EXPECT_EQ(best(), "ID=1");
  EXPECT_THAT(database_.known(question_), IsEmpty());
}

TEST_F(Store, RefusesAZeroTimeAndATimeForAFailureAndKeepsNoPartOfThem) {
  for (const Outcome& outcome : {Outcome{.samples_us = {0}}, Outcome{.status = Status::Wrong, .samples_us = {1}}}) {
    EXPECT_THAT(refusal([&] { database_.record(question_, Stage::Screen, variant(1, outcome)); }), HasSubstr("CHECK"));
  }
  EXPECT_EQ(count_rows("kernels"), 0);
}

TEST_F(Store, OnlyAConfirmedVariantCanBeChosen) {
  database_.record(question_, Stage::Screen, variant(1));
  EXPECT_THROW(database_.record(question_, Precision::F32, {variant(1), {}, {}, ""}), std::logic_error);
}

TEST_F(Store, NoticesSourcesThatWereAltered) {
  crown(variant(1));
  query("UPDATE kernel_files SET content = content || ' '");
  Database reopened(database_file());
  reopened.select(minimal_gpu());
  EXPECT_THAT(refusal([&] { reopened.best(question_, Precision::F32); }), HasSubstr("damaged"));
}

TEST_F(Store, SaysWhyAChoiceIsStale) {
  crown(variant(1));
  Choice choice = database_.best(question_, Precision::F32).value();
  EXPECT_FALSE(staleness(choice, parse_case(kSmallSum), minimal_gpu(), {kernel_}));
  const KernelPtr edited =
      inline_kernel("params.ID = { values = [1, 2] }" + inline_pass(), "float more; void main() {}");
  EXPECT_EQ(staleness(choice, parse_case(kSmallSum), minimal_gpu(), {edited}).value().reason,
            "inline.comp of inline changed");
  choice.compiler = "shaderc 1.0";
  EXPECT_EQ(staleness(choice, parse_case(kSmallSum), minimal_gpu(), {kernel_}).value().match, "other_compiler");
  choice.driver = "0.9";
  EXPECT_EQ(staleness(choice, parse_case(kSmallSum), minimal_gpu(), {kernel_}).value().reason,
            "the driver changed from 0.9 to 1.0");
}

}  // namespace
}  // namespace vkb::test
