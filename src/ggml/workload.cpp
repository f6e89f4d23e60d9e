#include "ggml/workload.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace vkb {
namespace {

constexpr size_t kMaxEntries = 50'000;
constexpr double kLeastWeight = 0.25;

void require_room(size_t entries) {
  if (entries > kMaxEntries) throw input_error("a workload is limited to {} different cases", kMaxEntries);
}

}  // namespace

Usage Usage::once(std::string_view file, size_t line, std::optional<double> time_us) {
  return {std::string(file), line, 1, time_us ? 1 : 0, time_us.value_or(0)};
}

void Usage::add(const Usage& other) {
  if (file.empty()) std::tie(file, line) = std::tie(other.file, other.line);
  count += other.count;
  timed_count += other.timed_count;
  time_us += other.time_us;
}

std::string name_of(Gap::Kind kind) {
  constexpr std::array names{"op", "type", "layout", "no_shape", "too_large", "not_selected"};
  return names.at(static_cast<size_t>(kind));
}

std::optional<Precision> Workload::Item::precision() const {
  return uses.size() == 1 && !named ? uses.front().precision : std::nullopt;
}

Usage Workload::Item::usage() const {
  Usage sum;
  for (const Use& use : uses) sum.add(use.usage);
  return sum;
}

Workload::Item& Workload::item_of(const Case& shape) {
  const auto [entry, is_new] = item_index_.try_emplace(shape.text(), items_.size());
  require_room(item_index_.size());
  if (is_new) items_.push_back({shape});
  return items_[entry->second];
}

void Workload::add(const Reading& reading, const Usage& usage) {
  if (const auto* gap = std::get_if<Gap>(&reading)) {
    const auto [entry, is_new] = gap_index_.try_emplace({gap->op, gap->kind, gap->reason}, left_out_.size());
    require_room(gap_index_.size());
    if (is_new) left_out_.push_back({*gap, {}});
    left_out_[entry->second].usage.add(usage);
    return;
  }
  const auto& wanted = std::get<Wanted>(reading);
  if (!wanted.assumption.empty()) note(wanted.assumption);
  std::vector<Use>& uses = item_of(wanted.shape).uses;
  const auto use = std::ranges::find(uses, wanted.precision, &Use::precision);
  use == uses.end() ? uses.push_back({wanted.precision, usage}) : use->usage.add(usage);
}

void Workload::note(const std::string& text) {
  if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
}

void Workload::leave_out(const std::function<std::optional<Gap>(const Case&)>& objection) {
  std::erase_if(items_, [&](const Item& item) {
    const auto gap = item.named ? std::nullopt : objection(item.shape);
    if (gap) add(*gap, item.usage());
    return gap.has_value();
  });
  index_items();
}

void Workload::keep_only(const std::vector<Case>& kept) {
  std::erase_if(items_, [&](const Item& item) { return std::ranges::count(kept, item.shape) == 0; });
  index_items();
}

void Workload::sort_by_time() {
  std::ranges::stable_sort(items_, std::greater{}, [](const Item& item) { return item.usage().time_us; });
  index_items();
}

void Workload::index_items() {
  item_index_.clear();
  for (const Item& item : items_) item_index_.emplace(item.shape.text(), item_index_.size());
}

bool Workload::has_format(std::string_view format) const {
  return std::ranges::count(sources_, format, &Source::format) > 0;
}

std::vector<Case> Workload::cases() const {
  std::vector<Case> shapes;
  for (const Item& item : items_) shapes.push_back(item.shape);
  return shapes;
}

Usage Workload::total() const {
  Usage sum;
  for (const Item& item : items_) sum.add(item.usage());
  for (const LeftOut& entry : left_out_) sum.add(entry.usage);
  return sum;
}

std::vector<double> Workload::weights() const {
  std::vector<double> times;
  double sum = 0;
  double timed = 0;
  for (const Item& item : items_) {
    sum += times.emplace_back(item.usage().time_us);
    timed += times.back() > 0 ? 1 : 0;
  }
  std::vector<double> result;
  for (const double time : times)
    result.push_back(time > 0 ? kLeastWeight + (1 - kLeastWeight) * timed * time / sum : 1);
  return result;
}

}  // namespace vkb
