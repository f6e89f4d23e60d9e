#include "output/workload_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "output/inert_text.h"
#include "output/table.h"

namespace vkb {
namespace {

// Of one op and kind. A graph has a layout for each length of its cache.
constexpr size_t kReasonsShown = 6;

std::string duration_text(double us) {
  if (us >= 1e6) return short_number(us / 1e6) + " s";
  return us >= 1e3 ? short_number(us / 1e3) + " ms" : short_number(us) + " µs";
}

std::string percent_text(double part, double whole) {
  const double percent = 100 * part / whole;
  return percent > 0 && percent < 0.05 ? "under 0.1%" : fmt::format("{:.1f}%", percent);
}

// A table that ends in the columns of a Usage; those of the time only if there is any.
class UsageTable {
 public:
  UsageTable(std::vector<std::string> headings, double total_us)
      : total_us_(total_us), table_(widened(std::move(headings), total_us)) {}

  void add(std::vector<std::string> cells, const Usage& usage) {
    cells.push_back(usage.count > 0 ? std::to_string(usage.count) : "");
    if (usage.time_us > 0)
      cells.insert(cells.end(), {duration_text(usage.time_us), percent_text(usage.time_us, total_us_)});
    table_.add(std::move(cells));
  }
  std::string text() const { return "\n" + table_.text(); }

 private:
  static std::vector<std::string> widened(std::vector<std::string> headings, double total_us) {
    headings.emplace_back(">calls");
    if (total_us > 0) headings.insert(headings.end(), {">time", ">share"});
    return headings;
  }

  double total_us_;
  Table table_;
};

std::string heading_text(const Workload& workload) {
  std::string text = "\n### Workload\n\n";
  for (const Workload::Source& source : workload.sources()) {
    text += fmt::format("- {} ({}{})\n", shown_text(source.file), source.format,
                        source.device.empty() ? "" : ", from " + shown_text(source.device));
  }
  Usage kept;
  for (const Workload::Item& item : workload.items()) kept.add(item.usage());
  const Usage total = workload.total();
  text += fmt::format("\n{}, for {} of {}", counted(std::ssize(workload.items()), "case"), kept.count,
                      counted(total.count, "call"));
  if (total.time_us > 0) {
    text += fmt::format(" and {} of the recorded {}", percent_text(kept.time_us, total.time_us),
                        duration_text(total.time_us));
  }
  return text + ".\n";
}

std::string cases_text(const Workload& workload) {
  UsageTable table({"case", "class"}, workload.total().time_us);
  for (const Workload::Item& item : workload.items()) {
    if (item.uses.empty()) table.add({item.shape.text(), ""}, {});
    for (const auto& [precision, usage] : item.uses)
      table.add({item.shape.text(), precision ? name_of(*precision) : ""}, usage);
  }
  return table.text();
}

std::string left_out_text(const Workload& workload) {
  std::vector<Workload::LeftOut> entries = workload.left_out();
  if (entries.empty()) return "";
  std::ranges::stable_sort(entries, std::greater{},
                           [](const auto& entry) { return std::pair(entry.usage.time_us, entry.usage.count); });
  UsageTable table({"left out", "why"}, workload.total().time_us);
  std::map<std::pair<std::string, Gap::Kind>, std::pair<size_t, Usage>> groups;
  for (const auto& [gap, usage] : entries) {
    auto& [reasons, unshown] = groups[{gap.op, gap.kind}];
    ++reasons <= kReasonsShown ? table.add({gap.op, gap.reason}, usage) : unshown.add(usage);
  }
  for (const auto& [group, rest] : groups) {
    if (rest.first <= kReasonsShown) continue;
    table.add({group.first, fmt::format("{} more of the kind '{}'; --json lists them", rest.first - kReasonsShown,
                                        name_of(group.second))},
              rest.second);
  }
  return table.text();
}

std::string notes_text(const Workload& workload) {
  std::string text;
  for (const std::string& note : workload.notes()) text += "- " + shown_text(note) + "\n";
  return text.empty() ? "" : "\n" + text;
}

std::string change_text(const Saving& saving) {
  return fmt::format("the time of {} goes from {} to {}, which {} {}", counted(saving.count, "call"),
                     duration_text(saving.before_us), duration_text(saving.after_us),
                     saving.saved_us() < 0 ? "loses" : "saves", duration_text(std::abs(saving.saved_us())));
}

std::string caveat_text(const Workload& workload, const DeviceInfo& device) {
  std::vector<std::string> others;
  for (const Workload::Source& source : workload.sources()) {
    const std::string name = source.device.empty() ? "a device that the file does not name" : source.device;
    if (source.timed && name != device.name && std::ranges::count(others, name) == 0) others.push_back(name);
  }
  if (others.empty()) return "Those times are from a device of the same name, but another program took them.";
  return fmt::format(
      "Those times are from {}; unless that is this device, the figure compares hardware as much as kernels.",
      shown_text(join(others, " and ")));
}

}  // namespace

std::string workload_text(const Workload& workload) {
  return workload.sources().empty() ? "" : heading_text(workload) + left_out_text(workload) + notes_text(workload);
}

std::string workload_listing(const Workload& workload) {
  if (workload.sources().empty()) return "";
  return heading_text(workload) + cases_text(workload) + left_out_text(workload) + notes_text(workload);
}

std::string savings_text(const Workload& workload, const Savings& savings, const RunReport& report) {
  std::string text;
  if (const Saving& saving = savings.against_baseline; saving.count > 0) {
    text += fmt::format("\nAgainst the baseline kernels, measured on this device: {} ({:.2f}x).\n", change_text(saving),
                        saving.before_us / saving.after_us);
  }
  if (const Saving& saving = savings.against_files; saving.count > 0 && saving.before_us > 0) {
    const double whole_us = workload.total().time_us;
    text += fmt::format("\nAgainst the recorded times: {}, or {} of the whole workload's {}. {}\n", change_text(saving),
                        percent_text(std::abs(saving.saved_us()), whole_us), duration_text(whole_us),
                        caveat_text(workload, report.device));
    if (report.cache == CacheMode::Warm && workload.has_format("perf-logger")) {
      text += "A model reads its weights cold, so --cache cold compares better with its log.\n";
    }
  }
  if (savings.assumed_f32 && !text.empty())
    text += "\nCalls for which the file names no class count with their f32 winners.\n";
  return text;
}

}  // namespace vkb
