#include "output/comparison_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/inert_text.h"
#include "output/table.h"

namespace vkb {
namespace {

// A comment has two tables, and GitHub takes 65,536 characters.
constexpr size_t kMostTableBytes = 28'000;
constexpr size_t kMostReasonBytes = 400;

using Cells = std::vector<std::string>;

std::string percent(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }
std::string time_text(double time_us) { return time_us > 0 ? short_number(time_us) : ""; }

std::string interval_text(const Ratio& ratio) {
  constexpr double widest_shown = 100;
  return ratio.high > widest_shown * ratio.low ? "very wide" : percent(ratio.low) + " to " + percent(ratio.high);
}

// Cut between characters.
std::string shortened(const std::string& text) {
  if (text.size() <= kMostReasonBytes) return text;
  size_t end = kMostReasonBytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

class Writer {
 public:
  explicit Writer(TextForm form) : markdown_(form == TextForm::Markdown) {}

  // For all that users, drivers and compilers wrote.
  std::string foreign(const std::string& text) const {
    return markdown_ ? markdown_code(shortened(text)) : one_line(shortened(text));
  }

  std::string change(const Change& made) const {
    return fmt::format("{} {} → {}", made.what, foreign(made.before), foreign(made.after));
  }

  std::string step(const Step& found) const {
    return (found.gradual ? "by drift around " : "since ") + foreign(label_and_commit(*found.run));
  }

  std::string table(const Cells& headings, const std::vector<Cells>& rows) const {
    Table filled(headings);
    for (const Cells& row : rows) filled.add(row);
    filled.drop_empty_columns();
    return markdown_ ? filled.markup(kMostTableBytes) : filled.text();
  }

 private:
  bool markdown_;
};

// One GPU under two drivers has one name.
class DeviceNames {
 public:
  void add(const HistoryRun& run) { keys_[run.device_name].insert(run.device_key); }
  std::string of(const HistoryRun& run) const {
    return keys_.at(run.device_name).size() > 1 ? run.device_key : run.device_name;
  }
  bool several() const { return keys_.size() > 1 || keys_.begin()->second.size() > 1; }

 private:
  std::map<std::string, std::set<std::string>> keys_;
};

bool is_of_whole_run(const Change& change) {
  return change.what != "winner" && change.what != "shader" && change.what != "verified";
}

// What changed for a whole run is said once, above the table.
Cells shared_changes(const Comparison& comparison, const Writer& writer, const DeviceNames& devices) {
  std::set<std::string> shared;
  for (const Compared& result : comparison.results) {
    const std::string where = devices.several() ? " on " + writer.foreign(devices.of(*result.latest().run)) : "";
    for (const Change& change : result.changes) {
      if (is_of_whole_run(change)) shared.insert(writer.change(change) + where);
    }
  }
  return {shared.begin(), shared.end()};
}

Cells result_row(const Compared& result, const Writer& writer, const std::string& device) {
  const Judgement& judgement = result.judgement;
  Cells notes;
  if (!judgement.reason.empty()) notes.push_back(writer.foreign(judgement.reason));
  if (const auto& mended = result.recovery) {
    notes.push_back(fmt::format("recovered from {} at {}", percent(mended->worst_us / judgement.old_us),
                                writer.foreign(span_of(*mended))));
  }
  if (result.step && has_moved(judgement)) {
    notes.push_back(writer.step(*result.step));
    for (const Change& change : result.step->changes) notes.back() += ", with " + writer.change(change);
  }
  if (result.after && !result.after->accepted.empty() && judgement.verdict != Verdict::Accepted)
    notes.push_back("accepted against its history: " + writer.foreign(result.after->accepted));
  for (const Change& change : result.changes) {
    const std::string text = writer.change(change);
    const auto has_it = [&](const std::string& other) { return other.find(text) != std::string::npos; };
    if (!is_of_whole_run(change) && std::ranges::none_of(notes, has_it)) notes.push_back(text);
  }
  if (const std::string& verified = result.latest().verified; verified != kVerifiedByReference)
    notes.push_back(verified == kUnverified ? "unverified" : "checked only against the " + writer.foreign(verified));
  const auto& ratio = judgement.ratio;
  return {name_of(judgement.verdict),
          writer.foreign(result.key.name()),
          writer.foreign(device),
          time_text(judgement.old_us),
          time_text(result.after ? result.after->timing.time_us : 0),
          ratio ? percent(ratio->value) : "",
          ratio ? interval_text(*ratio) : "",
          join(notes, "; ")};
}

// For each device with inconclusive cases, what it could not have seen.
std::string noise_text(const Comparison& comparison, const Writer& writer, const DeviceNames& devices) {
  std::map<std::string, std::vector<double>> blind;
  for (const Compared& result : comparison.results) {
    if (result.judgement.verdict == Verdict::Inconclusive)
      blind[devices.of(*result.latest().run)].push_back(result.judgement.detectable);
  }
  std::string text;
  for (const auto& [device, sizes] : blind) {
    const auto [least, most] = std::ranges::minmax(sizes);
    const auto size = [](double part) { return part > 10 ? "over 1000%" : fmt::format("{:.1f}%", 100 * part); };
    text += fmt::format("{} is too noisy to judge {}. The least slowdown that it could have caught there is {}.\n",
                        writer.foreign(device), counted(sizes.size(), "case"),
                        size(least) == size(most) ? size(most) : size(least) + " to " + size(most));
  }
  return text;
}

std::string absence_text(const Comparison& comparison, const Writer& writer) {
  Cells parts;
  for (const auto& [run, cache, cases] : comparison.absent) {
    parts.push_back(fmt::format("{} on {} with a {} cache, last at {}", counted(cases, "case"),
                                writer.foreign(run->device_name), name_of(cache), writer.foreign(run->label)));
  }
  return parts.empty() ? "" : "Not measured, and so not judged: " + join(parts, "; ") + ".\n";
}

std::string tally(const Comparison& comparison) {
  Cells counts;
  for (auto verdict = Verdict::Wrong; verdict <= Verdict::Same; verdict = Verdict{static_cast<int>(verdict) + 1}) {
    if (const size_t count = comparison.count(verdict)) counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  return join(counts, ", ");
}

}  // namespace

std::string label_and_commit(const HistoryRun& run) {
  constexpr size_t shown = 12;
  const std::string commit = run.commit.substr(0, shown);
  return commit.empty() || run.label.starts_with(commit) ? run.label : fmt::format("{} (commit {})", run.label, commit);
}

std::string span_of(const Recovery& recovery) {
  const std::string& first = recovery.first->label;
  return first == recovery.last->label ? first : first + " to " + recovery.last->label;
}

std::string comparison_text(const Comparison& comparison, TextForm form) {
  const Writer writer(form);
  DeviceNames devices;
  for (const Compared& result : comparison.results) devices.add(*result.latest().run);

  const Cells shared = shared_changes(comparison, writer, devices);
  std::vector<Cells> notable;
  std::vector<Cells> rest;
  for (const Compared& result : comparison.results) {
    const bool folded = form == TextForm::Markdown && result.judgement.verdict == Verdict::Same;
    (folded ? rest : notable)
        .push_back(result_row(result, writer, devices.several() ? devices.of(*result.latest().run) : ""));
  }

  const HistoryRun& first = *comparison.results.front().latest().run;
  const std::string sides =
      fmt::format("{} against {}{}", writer.foreign(comparison.new_name),
                  comparison.old_name.empty() ? "the accepted level" : writer.foreign(comparison.old_name),
                  devices.several() ? "" : " on " + writer.foreign(first.device_name));
  const std::string also =
      (shared.empty() ? "" : "Also changed: " + join(shared, "; ") + ".\n") + absence_text(comparison, writer);
  const std::string noise = noise_text(comparison, writer, devices);
  const std::string way_out = comparison.old_name.empty() && comparison.count(Verdict::Slower) > 0
                                  ? "A slowdown fails until it is mended, or accepted: vkbench accept --reason TEXT\n"
                                  : "";
  const std::string method =
      fmt::format("The threshold is {:g}%. The intervals hold for all cases at once, at {:g}%.\n",
                  100 * comparison.threshold, 100 * (1 - kRisk));
  const Cells headings{"verdict", "case", "device", ">old µs", ">new µs", ">change", "?>interval", "notes"};
  if (form == TextForm::Terminal)
    return fmt::format("{}{}\n{}\n{}\n{}{}.\n{}", noise, sides, also, writer.table(headings, notable), method,
                       tally(comparison), way_out);

  const bool unsure =
      comparison.count(Verdict::Inconclusive) > 0 || comparison.count(Verdict::New) == comparison.results.size();
  const char* mark = comparison.has_alarm() ? "❌" : unsure ? "❔" : "✅";
  std::string text = fmt::format("### {} vkbench: {}\n\n{}{}.\n{}\n", mark, tally(comparison), noise, sides, also);
  if (!notable.empty()) text += writer.table(headings, notable) + "\n";
  if (!rest.empty())
    text += fmt::format("<details><summary>{} same</summary>\n\n{}\n</details>\n\n", rest.size(),
                        writer.table(headings, rest));
  return text + method + way_out;
}

std::string steps_text(const std::vector<Step>& steps, TextForm form) {
  if (steps.empty()) return "No steps.\n";
  const Writer writer(form);
  DeviceNames devices;
  for (const Step& step : steps) devices.add(*step.run);
  std::vector<Cells> rows;
  for (const Step& step : steps) {
    Cells notes;
    if (step.gradual) notes.emplace_back("by drift");
    for (const Change& change : step.changes) notes.push_back(writer.change(change));
    rows.push_back({writer.foreign(step.run->label), step.run->started.substr(0, step.run->started.find('T')),
                    writer.foreign(step.key.name()), writer.foreign(devices.of(*step.run)), time_text(step.before_us),
                    time_text(step.after_us), percent(step.after_us / step.before_us), join(notes, "; ")});
  }
  return writer.table({"began at", "?date", "case", "device", "?>before µs", "?>after µs", ">change", "notes"}, rows);
}

std::string points_text(const Snapshot& points) {
  const Writer writer(TextForm::Terminal);
  std::vector<Cells> rows;
  for (const auto& [key, point] : points) {
    const Timing& timing = point.timing;
    rows.push_back({key.name(), point.variant(), time_text(timing.time_us),
                    timing.restarts > 1 ? short_number(timing.low_us) + " to " + short_number(timing.high_us) : "",
                    point.ok() ? fmt::format("{:.1e}", point.nmse) : "",
                    !point.ok()                            ? name_of(point.status) + ": " + writer.foreign(point.reason)
                    : point.verified == kVerifiedByDefault ? "checked only against the default, which is weaker"
                                                           : ""});
  }
  return writer.table({"case", "kernel", ">µs", "?>95% interval", "?>NMSE", "note"}, rows);
}

}  // namespace vkb
