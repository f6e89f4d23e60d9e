#include "output/table_formats.h"

#include <fmt/format.h>

#include <bit>

#include "base/expression_tree.h"
#include "base/text.h"
#include "plan/translation.h"

namespace vkb {
namespace {

using lookup::Operator;

struct Text {
  std::string bare;
  bool needs_brackets = false;
  bool is_real = false;
};

std::string pattern_of(const lookup::OperatorFacts& facts) {
  std::string spelling(facts.spelling);
  if (spelling.find('{') != std::string::npos) return spelling;
  if (!is_function_name(spelling)) return "{0} " + spelling + " {1}";
  return spelling + (facts.operands == 1 ? "({0})" : "({0}, {1})");
}

Text text_of(const lookup::Recipe& recipe, const std::vector<Text>& earlier, const lookup::Step& step) {
  // A constant does not know its type; what uses it does.
  const auto operand = [&](uint16_t value, bool as_real) {
    if (as_real && recipe.steps[value].op == Operator::Constant) {
      const std::string digits = fmt::format("{}", std::bit_cast<double>(recipe.numbers[recipe.steps[value].a]));
      return "(" + digits + (digits.find_first_of(".e") == std::string::npos ? ".0)" : ")");
    }
    const Text& text = earlier[value];
    // A choice between two constants passes on bits.
    if (as_real && !text.is_real) return "real_of_bits(" + text.bare + ")";
    return text.needs_brackets ? "(" + text.bare + ")" : text.bare;
  };
  const lookup::OperatorFacts& facts = facts_of(step.op);
  const std::string pattern = pattern_of(facts);
  const bool chooses_real = step.op == Operator::Select && (earlier[step.b].is_real || earlier[step.c].is_real);
  return {fmt::format(fmt::runtime(pattern), operand(step.a, facts.takes_reals),
                      operand(step.b, facts.takes_reals || chooses_real), operand(step.c, chooses_real)),
          !is_function_name(pattern), facts.gives_real || chooses_real};
}

}  // namespace

std::vector<std::string> formula_texts(const lookup::Recipe& recipe, const lookup::OpKeys& op) {
  const std::vector<SlotName> slots = slot_names(op);
  std::vector<Text> texts;
  std::vector<std::string> bare;
  for (const lookup::Step& step : recipe.steps) {
    if (step.op == Operator::Constant) {
      texts.push_back({std::to_string(recipe.numbers[step.a]), recipe.numbers[step.a] < 0});
    } else if (step.op == Operator::Property) {
      texts.push_back({"device." + recipe.properties[step.a]});
    } else if (step.op == Operator::Slot) {
      texts.push_back({slots.at(step.a).text(), false, slots.at(step.a).kind == lookup::Key::Kind::Real});
    } else {
      texts.push_back(text_of(recipe, texts, step));
    }
    bare.push_back(texts.back().bare);
  }
  return bare;
}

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
