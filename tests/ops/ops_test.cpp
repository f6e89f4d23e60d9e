#include <algorithm>
#include <cmath>

#include "ops/registry.h"
#include "plan/planner.h"
#include "search/field.h"
#include "support/devices.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const Op* op : all_ops()) names.push_back(op->name());
  return names;
}

class EveryOp : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  // The cheapest of the edge cases that the most kernels accept.
  Case sample_case(const DeviceInfo& device) const {
    const std::vector<Case> cases = suite_cases("edges", op_);
    if (cases.empty()) throw std::runtime_error("the suite 'edges' has no case of " + op_.name());
    return *std::ranges::min_element(cases, {}, [&](const Case& shape) {
      return std::pair(-std::ssize(Field(builtin_kernels(), shape, device, {}).defaults()), op_.cost(shape).bytes);
    });
  }

  void expect_verified_with_subgroups_of(int lanes) {
    set_vector_width(32 * lanes);
    const DeviceInfo device = open_lavapipe()->device();
    ASSERT_EQ(device.property("subgroup_size"), lanes);
    const Case shape = sample_case(device);
    // Each kernel's default, and one variant more, which differs from size to size.
    const size_t budget = Field(builtin_kernels(), shape, device, {}).defaults().size() + 1;
    const Finished verify = vkbench(
        {"verify", "--case", shape.text(), "--budget", std::to_string(budget), "--seed", std::to_string(lanes)});
    EXPECT_EQ(verify.exit_code, 0) << verify;
  }

  const Op& op_ = find_op(GetParam());
};

TEST_P(EveryOp, IsRightWithSubgroupsOf4) { expect_verified_with_subgroups_of(4); }
TEST_P(EveryOp, IsRightWithSubgroupsOf8) { expect_verified_with_subgroups_of(8); }
TEST_P(EveryOp, IsRightWithSubgroupsOf16) { expect_verified_with_subgroups_of(16); }

TEST_P(EveryOp, HasABaselineForEachCaseOfEachSuiteAtAnySubgroupSize) {
  const DeviceInfo lavapipe = open_lavapipe()->device();
  for (const char* suite : {"standard", "quick", "edges"}) {
    const std::vector<Case> cases = suite_cases(suite, op_);
    EXPECT_THAT(cases, Not(IsEmpty())) << suite;
    for (const Case& shape : cases) {
      EXPECT_EQ(parse_case(shape.text()), shape) << shape.text();
      for (const int lanes : {4, 32, 128}) {
        const DeviceInfo device = with_subgroups_of(lanes, lavapipe);
        EXPECT_TRUE(Field(builtin_kernels(), shape, device, {}).contains(baseline_of(shape, device).value()))
            << shape.text() << " with subgroups of " << lanes;
      }
    }
  }
}

// No device here is so wide, so these are compiled and not run.
TEST_P(EveryOp, BuildsOrIsSkippedWithSubgroupsOf64And128) {
  const DeviceInfo lavapipe = open_lavapipe()->device();
  Compiler compiler;
  for (const int lanes : {64, 128}) {
    const DeviceInfo device = with_subgroups_of(lanes, lavapipe);
    const Case shape = sample_case(device);
    for (const Measured& variant : Field(builtin_kernels(), shape, device, {}).defaults()) {
      const Outcome outcome = make_plan(Variants(variant.kernel, shape, device), variant.config, compiler).outcome;
      EXPECT_NE(outcome.status, Status::CompileError) << variant.label() << ": " << outcome.reason;
    }
  }
}

TEST_P(EveryOp, MakesInputsFromTheSeedAloneAndAFiniteReferenceOfThem) {
  const Case shape = sample_case(open_lavapipe()->device());
  const auto inputs = [&](const Draw& draw) {
    std::string bytes;
    for (const Storage& source : make_inputs(op_, shape, draw)) bytes.append(source.as<char>().data(), source.size());
    return bytes;
  };
  const std::string ordinary = op_.input_kinds().front().name;
  EXPECT_FALSE(inputs({ordinary, 1}) == inputs({ordinary, 2}));
  for (const InputKind& kind : op_.input_kinds()) {
    EXPECT_TRUE(inputs({kind.name, 1}) == inputs({kind.name, 1})) << kind.name;
    const Reference reference = op_.reference(shape, make_inputs(op_, shape, {kind.name, 1}), Coverage::Complete);
    // Only a row that is masked throughout may have no finite result.
    if (kind.name == "masked" || kind.name == "lowest") continue;
    EXPECT_TRUE(std::ranges::all_of(reference.values.as<float>(), [](float x) { return std::isfinite(x); }))
        << kind.name;
  }
}

TEST_P(EveryOp, HasNeighboursThatAreValidCases) {
  for (const std::string& suite : suite_names()) {
    for (const Case& shape : suite_cases(suite, op_)) {
      EXPECT_THAT(op_.neighbours(shape), Contains(testing::Field(&Neighbour::shape, Not(shape)))) << shape.text();
      for (const Neighbour& near : op_.neighbours(shape)) EXPECT_EQ(parse_case(near.shape.text()), near.shape);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryOp, testing::ValuesIn(op_names()), [](const auto& instance) { return instance.param; });

TEST(CrossEntropyLoss, TheBackwardReferenceIsTheSlopeOfTheForwardOne) {
  const Case backward = parse_case("CROSS_ENTROPY_LOSS_BACK(ne=[7,3,2,1])");
  const Case forward = parse_case("CROSS_ENTROPY_LOSS(ne=[7,3,2,1])");
  Tensors sources = make_inputs(find_op(backward.op()), backward, {"uniform", 1});
  const Reference gradient = find_op(backward.op()).reference(backward, sources, Coverage::Complete);
  const float upstream = sources[0].as<float>()[0];
  sources.erase(sources.begin());

  const std::span<float> logits = sources[0].as<float>();
  const auto loss_with = [&](size_t i, float logit) {
    const float original = std::exchange(logits[i], logit);
    const Reference loss = find_op(forward.op()).reference(forward, sources, Coverage::Complete);
    logits[i] = original;
    return double{loss.values.as<float>()[0]};
  };
  // A loss below 4 is rounded by up to 1.2e-7, which this step turns into 4e-6; curvature adds 3e-6.
  constexpr float step = 1.0F / 32;
  for (size_t i = 0; i < logits.size(); ++i) {
    const double slope = (loss_with(i, logits[i] + step) - loss_with(i, logits[i] - step)) / (2 * step);
    EXPECT_NEAR(gradient.values.as<float>()[i], upstream * slope, 1e-5) << "logit " << i;
  }
}

}  // namespace
}  // namespace vkb::test
