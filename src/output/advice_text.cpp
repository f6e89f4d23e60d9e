#include "output/results_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/inert_text.h"
#include "output/table.h"

namespace vkb {
namespace {

std::string change_text(const Advice::Change& change, const std::vector<Case>& shapes) {
  Config differences;
  Table table({"case", ">gain", ">95% interval", "verdict"});
  size_t holding = 0;
  for (const Advice::Effect& effect : change.effects) {
    if (effect.verdict == Advice::Verdict::Unusable) {
      table.add({effect.shape.label(shapes), "", "", "unusable: " + effect.reason});
      continue;
    }
    table.add({effect.shape.label(shapes), fmt::format("{:.2f}x", effect.gain.median),
               fmt::format("{:.2f}-{:.2f}", effect.gain.low, effect.gain.high), name_of(effect.verdict)});
    if (effect.verdict != Advice::Verdict::Faster) continue;
    ++holding;
    differences.insert(effect.differences.begin(), effect.differences.end());
  }
  return fmt::format("\nSet {}: it is faster at {} of {} shapes.\n\n{}", to_text(differences), holding,
                     change.effects.size(), table.text());
}

}  // namespace

std::string advice_text(const Advice& advice) {
  std::vector<Case> shapes;
  for (const auto& [shape, standard] : advice.defaults) shapes.push_back(shape);
  Table defaults({"case", "class", "default", ">median µs"});
  bool any_passed = false;
  for (const auto& [shape, standard] : advice.defaults) {
    const Outcome& outcome = standard.outcome;
    any_passed = any_passed || outcome.ok();
    defaults.add(
        {shape.label(shapes), name_of(standard.precision), to_text(standard.config),
         outcome.ok() ? short_number(median(outcome.samples_us)) : name_of(outcome.status) + ": " + outcome.reason});
  }
  std::string text = fmt::format("\n### For {}: {}\n\n{}", shown_text(advice.kernel->engine),
                                 shown_text(advice.kernel->name), defaults.text());
  if (!any_passed) return text + "\nThe default did not pass, so nothing was compared with it.\n";
  if (!advice.fails_on.empty()) {
    text += fmt::format(
        "\nThe default breaks its precision class on these inputs, so it cannot win: {}. Changes were checked on all "
        "the others.\n",
        join({advice.fails_on.begin(), advice.fails_on.end()}, ", "));
  }
  if (advice.changes.empty()) return text + "\nKeep the default: nothing that was tried is clearly over 3% faster.\n";
  for (const Advice::Change& change : advice.changes) text += change_text(change, shapes);
  return text;
}

}  // namespace vkb
