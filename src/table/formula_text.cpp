#include "table/formula_text.h"

#include <fmt/format.h>

#include <bit>

#include "core/text.h"
#include "table/formula_builder.h"
#include "table/translation.h"

namespace vkb {
namespace {

using lookup::Operator;

struct Spelling {
  Operator op;
  const char* manifest;
  const char* c = manifest;
};

constexpr auto kSpellings = std::to_array<Spelling>({
    {Operator::Add, "{0} + {1}"},
    {Operator::Subtract, "{0} - {1}"},
    {Operator::Multiply, "{0} * {1}", "(int64_t){0} * {1}"},
    {Operator::Divide, "{0} / {1}", "vkbench_div({0}, {1})"},
    {Operator::Remainder, "{0} % {1}", "vkbench_mod({0}, {1})"},
    {Operator::CeilDivide, "ceil_div({0}, {1})", "vkbench_ceil_div({0}, {1})"},
    {Operator::Less, "{0} < {1}"},
    {Operator::LessOrEqual, "{0} <= {1}"},
    {Operator::Equal, "{0} == {1}"},
    {Operator::And, "{0} && {1}", "({0} != 0) & ({1} != 0)"},
    {Operator::Or, "{0} || {1}", "({0} != 0) | ({1} != 0)"},
    {Operator::Min, "min({0}, {1})", "vkbench_min({0}, {1})"},
    {Operator::Max, "max({0}, {1})", "vkbench_max({0}, {1})"},
    {Operator::Select, "{0} ? {1} : {2}", "{0} != 0 ? {1} : {2}"},
    {Operator::Between, "{1} <= {0} && {0} <= {2}", "vkbench_between({0}, {1}, {2})"},
    {Operator::CeilLog2, "ceil_log2({0})", "vkbench_ceil_log2({0})"},
    {Operator::NextPow2, "next_pow2({0})", "(int64_t)1 << vkbench_ceil_log2({0})"},
    {Operator::ToReal, "1.0 * {0}", "(double){0}"},
    {Operator::FloatBits, "float_bits({0})", "vkbench_float_bits({0})"},
    {Operator::RealAdd, "{0} + {1}"},
    {Operator::RealSubtract, "{0} - {1}"},
    {Operator::RealMultiply, "{0} * {1}"},
    {Operator::RealDivide, "{0} / {1}", "vkbench_real_div({0}, {1})"},
    {Operator::RealLess, "{0} < {1}"},
    {Operator::RealLessOrEqual, "{0} <= {1}"},
    {Operator::RealEqual, "{0} == {1}"},
    {Operator::Sqrt, "sqrt({0})"},
    {Operator::Pow, "pow({0}, {1})"},
});

bool takes_reals(Operator op) { return op >= Operator::FloatBits; }

std::vector<size_t> use_counts(const lookup::Recipe& recipe) {
  std::vector<size_t> uses(recipe.steps.size());
  const auto count = [&](const auto& values) {
    for (const uint16_t value : values) ++uses[value];
  };
  for (const lookup::Step& step : recipe.steps)
    count(std::span<const uint16_t>(std::array{step.a, step.b, step.c}).first(operand_count(step.op)));
  count(recipe.guards);
  count(recipe.scratch);
  for (const lookup::PassFormula& pass : recipe.passes) {
    count(pass.constants);
    count(pass.push);
    count(pass.groups);
  }
  return uses;
}

}  // namespace

FormulaText::FormulaText(const lookup::Recipe& recipe, const lookup::OpKeys& op, Language language)
    : recipe_(recipe), language_(language) {
  const std::vector<SlotName> slots = slot_names(op);
  const std::vector<size_t> uses = use_counts(recipe);
  for (size_t i = 0; i < recipe.steps.size(); ++i) {
    const lookup::Step& step = recipe.steps[i];
    Text text;
    if (step.op == Operator::Constant) {
      text = {std::to_string(recipe.numbers[step.a]), recipe.numbers[step.a] < 0};
    } else if (step.op == Operator::Property) {
      const std::string& name = recipe.properties[step.a];
      text = {language != Language::Manifest ? fmt::format("vkbench_property_of(d, {})", c_string(name))
                                             : "device." + name};
    } else if (step.op == Operator::Slot) {
      text = {(language != Language::Manifest ? "c->" : "") + slots.at(step.a).text(), false,
              slots.at(step.a).kind == lookup::Key::Kind::Real};
    } else {
      text = text_of(step);
    }
    if (language == Language::C && uses[i] > 1 && step.op > Operator::Slot) {
      definitions_.push_back(fmt::format("const {} v{} = {};", text.is_real ? "double" : "int64_t", i, text.bare));
      text = {fmt::format("v{}", i), false, text.is_real};
    }
    texts_.push_back(std::move(text));
  }
}

// A constant does not know its type; what uses it does.
std::string FormulaText::operand(uint16_t value, bool as_real) const {
  const lookup::Step& step = recipe_.steps[value];
  if (as_real && step.op == Operator::Constant) {
    const std::string digits = fmt::format("{}", std::bit_cast<double>(recipe_.numbers[step.a]));
    return "(" + digits + (digits.find_first_of(".e") == std::string::npos ? ".0)" : ")");
  }
  const Text& text = texts_[value];
  // A choice between two constants passes on bits.
  if (as_real && !text.is_real)
    return fmt::format("{}({})", language_ != Language::Manifest ? "vkbench_real_of" : "real_of_bits", text.bare);
  return text.needs_brackets ? "(" + text.bare + ")" : text.bare;
}

FormulaText::Text FormulaText::text_of(const lookup::Step& step) const {
  const Spelling& spelling = *std::ranges::find(kSpellings, step.op, &Spelling::op);
  const std::string_view pattern = language_ != Language::Manifest ? spelling.c : spelling.manifest;
  const bool chooses_real = step.op == Operator::Select && (texts_[step.b].is_real || texts_[step.c].is_real);
  const bool real = takes_reals(step.op);
  return {fmt::format(fmt::runtime(pattern), operand(step.a, real), operand(step.b, real || chooses_real),
                      operand(step.c, chooses_real)),
          pattern.front() == '{' || pattern.front() == '(' || step.op == Operator::ToReal,
          gives_real(step.op) || chooses_real};
}

std::string FormulaText::of(uint16_t value) const { return texts_.at(value).bare; }

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const bool plain = letter >= ' ' && letter <= '~' && letter != '\\' && letter != '?' && letter != '*';
    quoted += letter == '"' ? "\\\""
              : plain       ? std::string(1, letter)
                            : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return quoted + "\"";
}

std::string range_text(const lookup::Family& family, const lookup::Entry& entry) {
  const std::vector<SlotName> names = slot_names(family.op);
  std::vector<std::string> parts;
  for (size_t axis = 0; axis < family.axes.size(); ++axis) {
    const lookup::Span& span = entry.spans[axis];
    if (span.low < span.high)
      parts.push_back(fmt::format("{}={}..{}", names[family.axes[axis]].text(), span.low, span.high));
  }
  return join(parts, " ");
}

}  // namespace vkb
