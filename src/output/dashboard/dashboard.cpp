#include "output/dashboard/dashboard.h"

#include <algorithm>

#include "base/error.h"
#include "ops/registry.h"
#include "output/dashboard/page.h"
#include "output/dashboard/page_data.h"

namespace vkb {
namespace {

// Takes one device at a time, so that only its history is in memory.
class Assembly {
 public:
  Assembly(Database& database, const DashboardSettings& settings) : database_(database), settings_(settings) {}

  Dashboard assemble() {
    load_kernels();
    unserved_ = history_.last_winners();
    for (const auto& [key, winner] : unserved_) ever_won_.emplace(key.device_key, key.case_text);
    for (const SurveyedDevice& device : survey_.devices()) {
      dashboard_.device_names[device.key] = device.info.name;
      data_.begin_device(device, trends_.runs(device.key));
      add_history(device);
      add_tuning(device);
      for (const EngineVisit& visit : survey_.engine_visits(device)) data_.add(visit);
    }
    for (const auto& [key, winner] : unserved_) findings_.examine_last_winner(key, winner);
    dashboard_.findings = findings_.sorted();
    for (const Finding& finding : dashboard_.findings) data_.add(finding);
    dashboard_.cases = data_.cases();
    dashboard_.html = page_html(data_.index(settings_.title, settings_.threshold), data_.blocks());
    return std::move(dashboard_);
  }

 private:
  void load_kernels() {
    try {
      kernels_ = database_.current_kernels();
    } catch (const Error& error) {
      kernels_ = builtin_kernels();
      dashboard_.warnings.push_back(fmt::format(
          "A stored kernel cannot be loaded, so the page may miss winners that are stale: {}", error.what()));
    }
  }

  void add_history(const SurveyedDevice& device) {
    for (const Trend& trend : trends_.read(device.key)) {
      dashboard_.history_points += trend.series.points.size();
      findings_.examine(trend, trends_.runs(device.key).back()->label);
      data_.add(trend);
    }
  }

  void add_tuning(const SurveyedDevice& device) {
    database_.select(device.info);
    for (const SurveyedWinner& winner : survey_.winners(device)) {
      const HistoryPoint& last = unserved_[winner.key];
      if (last.source_hash == winner.variant.source_hash && last.config == winner.variant.config)
        unserved_.erase(winner.key);
      const Standing standing = standing_of(winner.key, device.info);
      findings_.examine(winner, standing);
      data_.add(winner, standing.verified);
    }
    survey_.visit_cases(
        device, kernels_, [&](const std::string& case_text, const std::vector<SurveyedVariant>& variants) {
          findings_.examine_variants({device.key, case_text}, variants, ever_won_.contains({device.key, case_text}));
          data_.add(case_text, variants);
        });
  }

  Standing standing_of(const SeriesKey& key, const DeviceInfo& device) {
    try {
      const Case shape = parse_case(key.case_text);
      const auto choice = database_.choice({shape, key.cache}, key.precision);
      if (!choice) return {};
      return {staleness(*choice, shape, device, kernels_), verified_against(*choice->winner.kernel)};
    } catch (const Error& error) {
      // This build cannot read the case or load its winner.
      if (error.code() != ExitCode::BadInput) throw;
      return {};
    }
  }

  Database& database_;
  const DashboardSettings& settings_;
  History history_{database_};
  Trends trends_{history_, settings_.threshold};
  Survey survey_{database_};
  std::vector<KernelPtr> kernels_;
  Snapshot unserved_;  // The last winner of each series, until it turns out to be the one that lookup serves.
  std::set<std::pair<std::string, std::string>> ever_won_;  // Device keys and cases.
  Findings findings_;
  PageData data_;
  Dashboard dashboard_;
};

}  // namespace

Dashboard make_dashboard(Database& database, const DashboardSettings& settings) {
  return Assembly(database, settings).assemble();
}

}  // namespace vkb
