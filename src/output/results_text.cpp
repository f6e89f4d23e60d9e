#include "output/results_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "base/text.h"
#include "ops/registry.h"
#include "output/inert_text.h"
#include "output/run_report.h"
#include "output/table.h"

namespace vkb {
namespace {

constexpr size_t kFailuresShown = 10;
constexpr double kWideInterval = 1.25;

using Results = std::vector<const CaseResult*>;

std::vector<Results> by_op(const std::vector<CaseResult>& results) {
  std::vector<Results> groups;
  for (const CaseResult& result : results) {
    const auto group =
        std::ranges::find_if(groups, [&](auto& known) { return known[0]->shape.op() == result.shape.op(); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&result);
  }
  return groups;
}

std::vector<Case> shapes_of(const Results& results) {
  std::vector<Case> shapes;
  for (const CaseResult* result : results) shapes.push_back(result->shape);
  return shapes;
}

// A case's f16 result lists the f32 variants again.
Results widest_per_case(const std::vector<CaseResult>& results) {
  Results widest;
  for (const CaseResult& result : results) {
    if (!widest.empty() && widest.back()->shape == result.shape) widest.pop_back();
    widest.push_back(&result);
  }
  return widest;
}

std::map<Status, size_t> counts_of(const Results& results) {
  std::map<Status, size_t> counts{{Status::Ok, 0}, {Status::Wrong, 0}};
  for (const CaseResult* result : results) {
    for (const Measured& variant : result->variants) ++counts[variant.outcome.status];
  }
  return counts;
}

std::string counts_text(const std::map<Status, size_t>& counts) {
  std::vector<std::string> parts;
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  return join(parts, ", ");
}

// "30 of 219 tried: 30 ok, 0 wrong". What a constraint forbids is no variant to try.
std::string search_counts_text(const Results& results) {
  std::map<Status, size_t> counts = counts_of(results);
  counts.erase(Status::Skipped);
  size_t tried = 0;
  size_t legal = 0;
  for (const auto& [status, count] : counts) tried += count;
  for (const CaseResult* result : results) legal += result->legal;
  const bool is_counted = std::ranges::count(results, size_t{0}, &CaseResult::legal) == 0 && legal >= tried;
  return fmt::format("{}{} tried: {}", tried, is_counted ? fmt::format(" of {}", legal) : "", counts_text(counts));
}

// As a block of code, in which nothing is markup.
std::string indented(const std::string& message) {
  std::string text;
  for (const std::string& line : split_lines(message)) text += "      " + one_line(line) + "\n";
  return text;
}

// Failures, and the reason for each kernel of which nothing ran.
std::string problems_text(const Results& results) {
  std::vector<std::string> failures;
  std::map<std::string, std::string> idle_kernels;
  for (const CaseResult* result : results) {
    for (const std::string& kernel : result->unreached)
      idle_kernels[kernel] = "the budget, the time limit or the class left it out";
  }
  for (const CaseResult* result : results) {
    for (const Measured& variant : result->variants) {
      const Outcome& outcome = variant.outcome;
      if (outcome.status == Status::Skipped) {
        idle_kernels.emplace(variant.kernel->name, outcome.reason);
        continue;
      }
      idle_kernels[variant.kernel->name] = "";
      if (outcome.ok()) continue;
      failures.push_back(fmt::format("- {}: {} at {}\n\n{}\n", name_of(outcome.status), shown_text(variant.label()),
                                     shown_text(result->shape.text()), indented(outcome.reason)));
    }
  }
  std::set<std::string> weak_checks;
  for (const CaseResult* result : results) {
    if (!result->variants.empty()) weak_checks.insert(weak_check_text(*result->variants.front().kernel));
  }
  std::string text;
  for (const std::string& warning : weak_checks) text += warning.empty() ? "" : "- " + shown_text(warning) + "\n";
  for (size_t i = 0; i < std::min(failures.size(), kFailuresShown); ++i) text += failures[i];
  if (failures.size() > kFailuresShown)
    text += fmt::format("- and {} more; --json lists them\n", failures.size() - kFailuresShown);
  for (const auto& [kernel, reason] : idle_kernels) {
    if (!reason.empty()) text += fmt::format("- no variant of {} ran: {}\n", shown_text(kernel), shown_text(reason));
  }
  for (const CaseResult* result : results) {
    const auto is_skipped = [](const Measured& variant) { return variant.outcome.status == Status::Skipped; };
    if (result->variants.empty() || !std::ranges::all_of(result->variants, is_skipped)) continue;
    const Measured& first = result->variants.front();
    if (idle_kernels[first.kernel->name] != first.outcome.reason)
      text += fmt::format("- nothing of class {} ran at {}; {}: {}\n", name_of(result->precision),
                          shown_text(result->shape.text()), shown_text(first.kernel->name),
                          shown_text(first.outcome.reason));
  }
  return text;
}

std::vector<std::string> row_of(const CaseResult& result, const std::string& label, const Ceilings& ceilings) {
  std::vector<std::string> row{label, name_of(result.precision)};
  row.push_back(result.baseline ? short_number(median(result.baseline->outcome.samples_us)) : "");
  if (!result.best) {
    row.emplace_back("no variant passed");
    return row;
  }
  const Outcome& best = result.best->outcome;
  const Estimate time = estimate_median(best.samples_us);
  const Throughput rate = throughput(result.shape, time.median, ceilings);
  row.insert(row.end(),
             {result.best->label(), short_number(time.median), short_number(time.low) + "-" + short_number(time.high),
              result.baseline ? fmt::format("{:.2f}x", median(result.baseline->outcome.samples_us) / time.median) : "",
              fmt::format("{:.1e}", best.nmse),
              rate.compute_bound ? short_number(rate.flops / 1e12) + " TFLOP/s"
                                 : short_number(rate.bytes_per_s / 1e9) + " GB/s",
              ceiling_text(rate)});
  if (const auto use = register_use(result.statistics)) {
    row.push_back(
        fmt::format("{}{}", use->registers, use->spilled > 0 ? fmt::format(", spills {}", use->spilled) : ""));
  }
  return row;
}

std::string remarks_text(const Results& results) {
  const std::vector<Case> shapes = shapes_of(results);
  std::string text;
  std::map<Precision, const CaseResult*> previous;
  for (const CaseResult* result : results) {
    if (!result->best) continue;
    const std::string label = shown_text(result->shape.label(shapes));
    const double time_us = median(result->best->outcome.samples_us);
    const CaseResult* exact = previous[Precision::F32];
    if (result->precision != Precision::F32 && exact && exact->best && exact->shape == result->shape) {
      text += fmt::format("- {}: {} is {:.2f}x as fast as f32, with NMSE {:.1e} against {:.1e}\n", label,
                          name_of(result->precision), median(exact->best->outcome.samples_us) / time_us,
                          result->best->outcome.nmse, exact->best->outcome.nmse);
    }
    if (result->cut_short)
      text += fmt::format("- {}: the time limit cut the {} search short\n", label, name_of(result->precision));
    if (result->stored) {
      text +=
          fmt::format("- {}: the winner is {} ({} µs), since none of these was clearly faster\n", label,
                      shown_text(result->stored->label()), short_number(median(result->stored->outcome.samples_us)));
    }
    if (const Estimate time = estimate_median(result->best->outcome.samples_us); time.high > kWideInterval * time.low) {
      text += fmt::format("- {}: the {} time is noisy ({} to {} µs); other work may share the device\n", label,
                          name_of(result->precision), short_number(time.low), short_number(time.high));
    }
    if (result->best->outcome.canary > kSlowCanary) {
      text += fmt::format("- {}: the canary ran up to {:.0f}% slow, so the GPU was throttled or shared\n", label,
                          100 * (result->best->outcome.canary - 1));
    }
    previous[result->precision] = result;
  }
  return text;
}

std::string thresholds_text(const Results& results, Precision precision) {
  Results series;
  std::ranges::copy_if(results, std::back_inserter(series),
                       [&](auto* result) { return result->precision == precision; });
  const std::vector<Case> shapes = shapes_of(series);
  if (series.size() < 2) return "";
  std::string text;
  for (size_t i = 1; i < series.size(); ++i) {
    const auto& before = series[i - 1]->best;
    const auto& after = series[i]->best;
    if (!before || !after || before->is(*after)) continue;
    text += fmt::format("- from {} to {}: {} gives way to {}\n", shown_text(shapes[i - 1].label(shapes)),
                        shown_text(shapes[i].label(shapes)), shown_text(before->label()), shown_text(after->label()));
  }
  return fmt::format("\nThe {} winner {}\n", name_of(precision),
                     text.empty() ? "is the same throughout." : "changes:\n") +
         text;
}

std::vector<const Measured*> ranked_variants(const CaseResult& result, size_t most) {
  std::vector<const Measured*> ranked;
  for (const Measured& variant : result.variants) {
    if (variant.outcome.ok() && !variant.outcome.samples_us.empty()) ranked.push_back(&variant);
  }
  std::ranges::stable_sort(ranked, {}, [](const Measured* variant) { return median(variant->outcome.samples_us); });
  ranked.resize(std::min(ranked.size(), most));
  return ranked;
}

// The times are those of screening, where all variants meet alike.
std::string ranking_text(const CaseResult& result, const std::vector<Case>& shapes, size_t most) {
  const std::vector<const Measured*> ranked = ranked_variants(result, most);
  if (ranked.empty()) return "";
  Table table({">rank", "variant", "?class", ">screened µs", ">over best", "?>NMSE"});
  for (size_t i = 0; i < ranked.size(); ++i) {
    const Measured& variant = *ranked[i];
    const double time_us = median(variant.outcome.samples_us);
    table.add({std::to_string(i + 1), variant.label() + (result.best && result.best->is(variant) ? " (chosen)" : ""),
               name_of(variant.precision), short_number(time_us),
               fmt::format("{:.2f}x", time_us / median(ranked[0]->outcome.samples_us)),
               fmt::format("{:.1e}", variant.outcome.nmse)});
  }
  return fmt::format("\n{}, {}. The choice rests on longer timing of the first few.\n\n{}",
                     shown_text(result.shape.label(shapes)), name_of(result.precision), table.text());
}

std::string paragraph(const std::string& text) { return text.empty() ? "" : "\n" + std::string(trim(text)) + "\n"; }

}  // namespace

std::string weak_check_text(const Kernel& kernel) {
  if (kernel.has_reference) return "";
  return fmt::format(
      "{} has no reference. Its variants were only compared with the default configuration, which is weaker: "
      "a fault that they share with it passes.",
      kernel.op);
}

std::string device_title(const DeviceInfo& device) {
  return shown_text(fmt::format("{}, driver {}", device.name, device.driver_version));
}

std::string run_text(const RunReport& report) {
  const Ceilings& ceilings = report.ceilings;
  std::string text = fmt::format("{}; {} cache.\n", device_title(report.device), name_of(report.cache));
  if (report.device.is_cpu()) text += "These are CPU timings: they say nothing about any GPU.\n";
  text += fmt::format(
      "Measured ceilings: read {} GB/s, copy {} GB/s, fp32 {} TFLOP/s{}.\n",
      short_number(ceilings.read_bytes_per_s / 1e9), short_number(ceilings.copy_bytes_per_s / 1e9),
      short_number(ceilings.fp32_flops / 1e12),
      ceilings.matrix_flops > 0 ? ", matrix " + short_number(ceilings.matrix_flops / 1e12) + " TFLOP/s" : "");
  for (const Results& results : by_op(report.results)) {
    const std::vector<Case> shapes = shapes_of(results);
    const bool all_win = std::ranges::none_of(results, [](auto* result) { return result->stored.has_value(); });
    std::vector<std::string> headings{
        "case",       "class",          "?>baseline µs", all_win ? "winner" : "best of these",
        ">median µs", "?>95% interval", ">speed-up",     "?>NMSE",
        "?>rate",     ">of ceiling"};
    if (std::ranges::any_of(results, [](auto* result) { return register_use(result->statistics).has_value(); }))
      headings.emplace_back("?>registers");
    Table table(headings);
    for (const CaseResult* result : results) table.add(row_of(*result, result->shape.label(shapes), ceilings));
    text += fmt::format("\n### {}\n\n{}", shown_text(shapes[0].shared_text(shapes)), table.text());
    text += paragraph(remarks_text(results));
    for (const CaseResult* result : results) text += report.top > 0 ? ranking_text(*result, shapes, report.top) : "";
    for (const Precision precision : kPrecisions) text += report.is_series ? thresholds_text(results, precision) : "";
  }
  for (const Advice& advice : report.advice) text += advice_text(advice);
  const Results widest = widest_per_case(report.results);
  return text + fmt::format("\nVariants: {}.\n", search_counts_text(widest)) + paragraph(problems_text(widest));
}

std::string verdict_text(const RunReport& report) {
  const auto lacking = std::ranges::count_if(report.results, [](const CaseResult& result) { return !result.best; });
  if (lacking > 0)
    return fmt::format("No variant passed for {} of {}.", lacking, counted(report.results.size(), "result"));
  double logs = 0;
  size_t count = 0;
  for (const CaseResult& result : report.results) {
    if (!result.baseline) continue;
    const Measured& winner = result.stored ? *result.stored : *result.best;
    logs += std::log(median(result.baseline->outcome.samples_us) / median(winner.outcome.samples_us));
    ++count;
  }
  const std::string gain =
      count == 0 ? ""
                 : fmt::format(", {:.2f}x as fast as the baseline{}", std::exp(logs / static_cast<double>(count)),
                               count > 1 ? " (geometric mean)" : "");
  return fmt::format("{} stored{}.", counted(report.results.size(), "verified winner"), gain);
}

std::string verify_text(const RunReport& report) {
  Table table({"case", "class", "variants", ">worst NMSE"});
  Results all;
  for (const CaseResult& result : report.results) {
    std::optional<double> worst;
    for (const Measured& variant : result.variants) {
      if (variant.outcome.ok()) worst = std::max(worst.value_or(0), variant.outcome.nmse);
    }
    table.add({result.shape.text(), name_of(result.precision), counts_text(counts_of({&result})),
               worst ? fmt::format("{:.1e}", *worst) : ""});
    all.push_back(&result);
  }
  return fmt::format("{}; subgroups of {}.\n\n{}\nVariants: {}.\n{}", device_title(report.device),
                     report.device.property("subgroup_size"), table.text(), counts_text(counts_of(all)),
                     paragraph(problems_text(all)));
}

}  // namespace vkb
