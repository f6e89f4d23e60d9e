#include "layer/summary.h"

#include <fstream>
#include <utility>

#include "base/json.h"
#include "layer/platform.h"
#include "layer/settings.h"

namespace vkb::layer {
namespace {

// Past so many, new cases are counted under their op.
constexpr size_t kMostSummaryRows = 2000;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

uint64_t& Summary::calls(const std::string& name, const std::string& case_text, const std::string& kernel,
                         const std::string& reason) {
  Key key{name, case_text, kernel, reason};
  if (rows_.size() >= kMostSummaryRows && !rows_.contains(key))
    key.case_text = case_text.substr(0, case_text.find('('));
  return rows_[key].calls;
}

void Summary::add_to_file(const std::string& path, uint64_t reuses) try {
  const std::filesystem::path place = path;
  const FileTurn turn(place);
  if (!turn.is_held()) return say("cannot write " + path);
  if (std::filesystem::file_size(place) > 16 << 20)
    return say(path + " is larger than a summary's limit of 16 MiB, and was left as it is");
  Json file = Json::parse(std::ifstream(place), nullptr, false);
  if (std::filesystem::is_empty(place))
    file = {{"schema", 1}, {"substituted", 0}, {"untouched", 0}, {"sites", Json::array()}};
  if (!file.is_object() || !file.contains("sites")) return say(path + " is no summary, and was left as it is");

  std::map<Json, uint64_t> sites;
  for (Json& site : file["sites"]) {
    const uint64_t earlier = site.at("calls");
    site.erase("calls");
    sites[site] += earlier;
  }
  for (auto& [key, count] : rows_) {
    if (count.calls > count.written)
      sites[{{"name", key.name},
             {"case", or_null(key.case_text)},
             {"kernel", or_null(key.kernel)},
             {"reason", key.reason}}] += count.calls - count.written;
    count.written = count.calls;
  }
  uint64_t substituted = 0;
  uint64_t untouched = 0;
  file["sites"] = Json::array();
  for (const auto& [site, count] : sites) {
    file["sites"].emplace_back(site)["calls"] = count;
    (site.at("kernel").is_null() ? untouched : substituted) += count;
  }
  const uint64_t reused = file.value("reused", uint64_t{0}) + reuses - std::exchange(written_reuses_, reuses);
  const uint64_t shared = file.value("shared", uint64_t{0}) + std::exchange(unwritten_shared_, 0);
  file.update({{"substituted", substituted}, {"untouched", untouched}, {"reused", reused}, {"shared", shared}});
  if (!(std::ofstream(place) << to_json_text(file, 2) << '\n' << std::flush)) say("cannot write " + path);
} catch (const Json::exception&) {
  say(path + " is no summary, and was left as it is");
}

std::string Summary::why_nothing() const {
  const std::pair<const Key, Count>* commonest = nullptr;
  const auto weight = [](const auto& row) { return std::pair(!row.first.case_text.empty(), row.second.calls); };
  for (const auto& row : rows_) {
    if (!row.first.kernel.empty()) return "";
    if (!commonest || weight(row) > weight(*commonest)) commonest = &row;
  }
  return commonest ? "for " + commonest->first.name + ", " + commonest->first.reason : "";
}

}  // namespace vkb::layer
