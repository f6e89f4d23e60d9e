#include "output/profile.h"

#include <fmt/ranges.h>

#include "base/json.h"
#include "base/text.h"
#include "output/inert_text.h"
#include "output/table.h"

namespace vkb {
namespace {

constexpr size_t kMostListedRows = 40;

std::string share_text(double share) { return share > 0 ? fmt::format("{:.1f}%", 100 * share) : ""; }

std::string shape_text(const ProfileRow& row) {
  if (!row.case_text.empty()) return split_case(row.case_text).op + " " + telling_settings(row.case_text);
  return row.groups[0] == 0 ? "indirect" : fmt::format("{} workgroups", fmt::join(row.groups, " × "));
}

Json row_json(const ProfileRow& row, double total_us) {
  return {{"name", row.name},          {"case", row.case_text.empty() ? Json() : Json(row.case_text)},
          {"device", row.device.name}, {"groups", row.groups},
          {"count", row.calls},        {"median_us", row.median_us},
          {"time_us", row.time_us()},  {"share", total_us > 0 ? row.time_us() / total_us : 0}};
}

struct Totals {
  double before_us = 0;
  double after_us = 0;
  double covered_us = 0;
};

Totals totals_of(const std::vector<Gain>& gains) {
  Totals totals;
  for (const Gain& gain : gains) {
    totals.before_us += gain.row.time_us();
    totals.after_us += gain.row.time_us() / gain.ratio;
    totals.covered_us += gain.is_covered ? gain.row.time_us() : 0;
  }
  return totals;
}

}  // namespace

std::string telling_settings(const std::string& case_text) {
  static const std::set<std::string> plain{"type=f32",      "type_b=f32", "bs=[1,1]", "nr=[1,1]",
                                           "per=[0,1,2,3]", "k_v=0",      "o=1",      "src_overlap=0"};
  std::vector<std::string> kept;
  for (const auto& [key, value] : split_case(case_text).settings) {
    if (const std::string setting = fmt::format("{}={}", key, value); !plain.contains(setting)) kept.push_back(setting);
  }
  return join(kept, " ");
}

double Profile::total_us() const {
  double total = 0;
  for (const ProfileRow& row : rows) total += row.time_us();
  return total;
}

std::string profile_text(const Profile& profile) {
  const double total_us = profile.total_us();
  const bool has_one_device = std::ranges::all_of(
      profile.rows, [&](const ProfileRow& row) { return row.device == profile.rows.front().device; });
  Table table({"device", "shader", "shape", "?>calls", ">µs a call", ">share", "?>of ceiling", "?>winner µs, cold"});
  double listed_us = 0;
  for (const ProfileRow& row : std::span(profile.rows).first(std::min(profile.rows.size(), kMostListedRows))) {
    table.add({has_one_device ? "" : row.device.name, row.name, shape_text(row), std::to_string(row.calls),
               short_number(row.median_us), share_text(row.time_us() / total_us), ceiling_text(row.rate),
               row.tuned_us > 0 ? short_number(row.tuned_us) : ""});
    listed_us += row.time_us();
  }
  table.drop_empty_columns();
  std::string text =
      profile.rows.empty()
          ? ""
          : fmt::format("{} ms in compute shaders{}.\n\n{}", short_number(total_us / 1000),
                        has_one_device ? " on " + shown_text(profile.rows.front().device.name) : "", table.text());
  if (profile.rows.size() > kMostListedRows)
    text += fmt::format("\n{} more take {}; --json lists them.\n", profile.rows.size() - kMostListedRows,
                        share_text(1 - listed_us / total_us));
  if (profile.untimed > 0)
    text += fmt::format(
        "\nNot timed: {} on a queue without timestamps, or in a command buffer that may run twice at once.\n",
        counted(profile.untimed, "dispatch", "dispatches"));
  return text;
}

Json profile_json(const Profile& profile) {
  const double total_us = profile.total_us();
  Json dispatches = Json::array();
  for (const ProfileRow& row : profile.rows) {
    Json& added = dispatches.emplace_back(row_json(row, total_us));
    if (row.rate.share > 0) added["ceiling_share"] = row.rate.share;
    if (row.tuned_us > 0) added["tuned_us"] = row.tuned_us;
  }
  return {{"total_us", total_us}, {"untimed", profile.untimed}, {"dispatches", std::move(dispatches)}};
}

std::string gains_text(const std::vector<Gain>& gains) {
  const auto [before_us, after_us, covered_us] = totals_of(gains);
  Table table({"shape", ">share", ">engine µs", ">after µs", "winner in place"});
  size_t listed = 0;
  for (const auto& [row, winner, ratio, is_covered] : gains) {
    if (row.case_text.empty() || ++listed > kMostListedRows) continue;
    const auto is_twin = [&shown = row](const Gain& other) {
      return other.row.case_text == shown.case_text && other.row.name != shown.name;
    };
    table.add({shape_text(row) + (std::ranges::any_of(gains, is_twin) ? " in " + row.name : ""),
               share_text(row.time_us() / before_us), short_number(row.median_us), short_number(row.median_us / ratio),
               !winner.empty() ? winner
               : is_covered    ? "the engine's own"
                               : "none was tried"});
  }
  return fmt::format(
      "{}GPU time: {} ms before, {} ms after, which is {:.2f} times as fast. Tuning covered {:.0f}% of it.\n",
      listed > 0 ? table.text() + "\n" : "", short_number(before_us / 1000), short_number(after_us / 1000),
      before_us / after_us, 100 * covered_us / before_us);
}

Json gains_json(const std::vector<Gain>& gains) {
  const auto [before_us, after_us, covered_us] = totals_of(gains);
  Json dispatches = Json::array();
  for (const Gain& gain : gains)
    dispatches.emplace_back(row_json(gain.row, before_us))
        .update({{"winner", gain.winner.empty() ? Json() : Json(gain.winner)}, {"ratio", gain.ratio}});
  return {{"before_us", before_us},
          {"after_us", after_us},
          {"ratio", before_us / after_us},
          {"covered", covered_us / before_us},
          {"dispatches", std::move(dispatches)}};
}

}  // namespace vkb
