// Seeded tests of what must hold for any input.
#include <rapidcheck.h>

#include <cmath>

#include "base/random.h"
#include "ops/blocks.h"
#include "ops/registry.h"
#include "plan/planner.h"
#include "plan/translation.h"
#include "support/checks.h"
#include "support/devices.h"
#include "support/environment.h"
#include "support/parsers.h"

namespace vkb::test {
namespace {

template <class Items>
auto any_of(const Items& items, Random& random) {
  return items[random.below(items.size())];
}

// A few bytes changed, dropped or doubled, or a token that parsers trip over put in.
std::string mutated(std::string text, Random& random) {
  static const std::vector<std::string> tokens{
      "0", "-1", "4294967296", "9223372036854775807", "1e999", "nan", "\n", ",", "\"",
      "(", "]",  "}",          "\xFF\xFF\xFF\xFF"};
  for (size_t edits = 1 + random.below(3); edits > 0 && !text.empty(); --edits) {
    const size_t at = random.below(text.size());
    const size_t length = 1 + random.below(8);
    const size_t kind = random.below(4);
    if (kind == 0) text[at] = static_cast<char>(text[at] ^ 1 << random.below(8));
    if (kind == 1) text.erase(at, length);
    if (kind == 2) text.insert(at, text.substr(at, length));
    if (kind == 3) text.replace(at, random.below(3), any_of(tokens, random));
  }
  return text;
}

TEST(AnyInput, IsReadOrRefusedAsBadInputByEachParser) {
  for (const Parser& parser : all_parsers(test_file("data"))) {
    SCOPED_TRACE(parser.name);
    for (const std::string& sample : parser.samples) ASSERT_NO_THROW(parser.read(sample)) << sample.substr(0, 40);
    Random random(1);
    int refused = 0;
    for (int trial = 0; trial < 500; ++trial) {
      try {
        parser.read(mutated(any_of(parser.samples, random), random));
      } catch (const Error& error) {
        ASSERT_EQ(error.code(), ExitCode::BadInput) << error.what();
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

// A case of the edges suite with one size changed, unless the op refuses that.
Case any_case(const Op& op, Random& random) {
  Case shape = any_of(suite_cases("edges", op), random);
  const SlotName slot = any_of(slot_names(op_keys(op.name())), random);
  if (slot.kind == lookup::Key::Kind::Word) return shape;
  const auto size = static_cast<int64_t>(std::exp2(12 * random.unit()));
  try {
    return parse_case((slot.kind == lookup::Key::Kind::Real ? shape.with(slot.key, std::exp(-30 * random.unit()))
                                                            : with_size(shape, slot, size))
                          .text());
  } catch (const Error&) {
    return shape;
  }
}

TEST(AnyCase, IsTheSameInAnyOrderSpacingAndLetterCaseAlsoToTheLibrary) {
  Random random(2);
  for (int trial = 0; trial < 500; ++trial) {
    const Case shape = any_case(*any_of(all_ops(), random), random);
    CaseText parts = split_case(shape.text());
    random.shuffle(parts.settings);
    const auto gap = [&] { return std::string(random.below(3), ' '); };
    std::string text;
    for (const auto& [key, value] : parts.settings)
      text += fmt::format("{}{}{}={}{}", text.empty() ? "" : ",", gap() + key, gap(), gap(), value);
    text = fmt::format("{}({})", parts.op, text);
    for (char& letter : text)
      letter = static_cast<char>(random.below(2) == 0 ? std::toupper(letter) : std::tolower(letter));
    ASSERT_EQ(parse_case(text).text(), shape.text()) << text;
    ASSERT_EQ(lookup::CaseReader(op_keys(shape.op())).read(text.c_str()), slots_of(shape)) << text;
  }
}

// Text with no more brackets than C needs, and its value.
struct Arithmetic {
  std::string text;
  int64_t value;
  int precedence = 9;
};

Arithmetic any_arithmetic(int depth) {
  if (depth == 0) {
    const auto number = *rc::gen::inRange<int64_t>(0, 12);
    return {std::to_string(number), number};
  }
  const Arithmetic left = any_arithmetic(depth - 1);
  const Arithmetic right = any_arithmetic(*rc::gen::inRange(0, depth));
  const int64_t a = left.value;
  const int64_t b = right.value;
  std::vector<Arithmetic> operators{{"||", a != 0 || b != 0, 1},
                                    {"&&", a != 0 && b != 0, 2},
                                    {"==", a == b, 3},
                                    {"<=", a <= b, 4},
                                    {"+", a + b, 5},
                                    {"-", a - b, 5},
                                    {"*", a * b, 6}};
  if (b != 0) operators.insert(operators.end(), {{"/", a / b, 6}, {"%", a % b, 6}});
  Arithmetic result = operators[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, operators.size()))];
  const auto operand = [](const Arithmetic& side, bool bare) { return bare ? side.text : "(" + side.text + ")"; };
  result.text = fmt::format("{} {} {}", operand(left, left.precedence >= result.precedence), result.text,
                            operand(right, right.precedence > result.precedence));
  return result;
}

TEST(AnyExpression, HasTheValueThatCGivesIt) {
  EXPECT_TRUE(rc::check([] {
    const Arithmetic expected = any_arithmetic(4);
    RC_LOG() << expected.text;
    RC_ASSERT(Expression(expected.text).integer(Scope()) == expected.value);
  }));
}

TEST(AnyPlan, KeepsToTheLimitsOfItsDeviceOrHasAReason) {
  Random random(4);
  Compiler compiler;
  DeviceInfo device = open_lavapipe()->device();
  int planned_count = 0;
  for (int trial = 0; trial < 300; ++trial) {
    device = with_subgroups_of(4 << random.below(5), device);
    for (const char* limit : {"max_groups_x", "max_groups_y", "max_groups_z"}) device.properties[limit] = 65535;
    device.properties["max_bindings"] = 4 << random.below(3);
    device.properties["max_buffer_bytes"] = 1 << (22 + random.below(8));
    const KernelPtr kernel = any_of(builtin_kernels(), random);
    const Variants variants(kernel, any_case(find_op(kernel->op), random), device);
    std::vector<uint32_t> point;
    for (const auto& values : variants.dimensions())
      point.push_back(static_cast<uint32_t>(random.below(values.size())));
    const Config config = variants.config_at(point).value_or(variants.default_config());
    SCOPED_TRACE(fmt::format("{} {} on {}", kernel->name, to_text(config), variants.shape().text()));
    const Planned planned = make_plan(variants, config, compiler);
    if (!planned.outcome.ok()) {
      ASSERT_EQ(planned.outcome.status, Status::Skipped) << planned.outcome.reason;
      ASSERT_NE(planned.outcome.reason, "");
      continue;
    }
    ++planned_count;
    ASSERT_FALSE(variants.rejection(config));
    for (const auto& [name, bytes] : planned.plan.scratch) ASSERT_LE(bytes, device.property("max_buffer_bytes"));
    for (const Pass& pass : planned.plan.passes) {
      ASSERT_THAT(pass.groups, Each(AllOf(testing::Ge(1), testing::Le(65535))));
      ASSERT_LE(pass.bindings.size(), device.property("max_bindings"));
    }
  }
  EXPECT_GE(planned_count, 30);
}

TEST(AnyBlock, DecodesAloneAndWithinTheRangeThatItWasDrawnFor) {
  using Scales = BlockFormat::Scales;
  constexpr std::array<std::pair<Scales, float>, 3> limits{
      {{Scales::Ordinary, 2}, {Scales::WithinHalf, 65504}, {Scales::WithinFloat, 3.4e38F}}};
  for (const BlockFormat& format : block_formats()) {
    EXPECT_TRUE(rc::check(std::string(format.type.name), [&](uint64_t random) {
      const auto [scales, most] = limits.at(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, limits.size())));
      const size_t length = format.type.block_length;
      auto blocks =
          *rc::gen::container<std::vector<uint8_t>>(3 * format.type.block_bytes, rc::gen::arbitrary<uint8_t>());
      format.adjust(&blocks[format.type.block_bytes], scales, random);
      std::vector<float> alone(length);
      format.decode(&blocks[format.type.block_bytes], alone.data());
      std::vector<float> row(3 * length);
      format.decode_row(blocks, row);
      RC_ASSERT(std::ranges::equal(alone, std::span(row).subspan(length, length)));
      for (const float value : alone) RC_ASSERT(std::abs(value) <= most);
    }));
  }
}

}  // namespace
}  // namespace vkb::test
