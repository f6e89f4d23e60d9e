#include "jobs/tuning/subjects.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "ops/registry.h"
#include "plan/own_ops.h"
#include "store/staleness.h"

namespace vkb {
namespace {

bool differs_from_files(const Sources& stored, const std::filesystem::path& folder) {
  return std::ranges::any_of(stored.files, [&](const auto& file) {
    std::error_code ignored;
    const std::filesystem::path path = folder / file.first;
    const bool is_elsewhere = file.first.starts_with('<') || file.first.starts_with('$');
    if (!std::filesystem::is_regular_file(path, ignored)) return !is_elsewhere;
    return read_file(path) != file.second && read_saved_text(path) != file.second;
  });
}

// Null unless its files have changed.
KernelPtr edited_version(const Kernel& stored, Database& database) {
  const auto folder = present_folder(stored, database);
  if (!folder || !differs_from_files(stored.sources, *folder)) return nullptr;
  // An op's reference may be a command, which runs only where the user names its manifest.
  const KernelPtr today = stored.op_hash.empty() ? load_kernel(*folder / stored.sources.manifest) : nullptr;
  if (!today || !today->op_hash.empty() || today->name != stored.name || today->op != stored.op)
    throw input_error("{} defines an op, or another kernel", (*folder / stored.sources.manifest).string());
  return today;
}

}  // namespace

std::optional<std::filesystem::path> present_folder(const Kernel& stored, Database& database) {
  for (const std::filesystem::path& folder : database.folders_of(stored)) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(folder / stored.sources.manifest, ignored)) return folder;
  }
  return std::nullopt;
}

KernelPtr as_on_disk(const KernelPtr& stored, Database& database) {
  const auto folder = stored->sources.on_disk ? std::nullopt : present_folder(*stored, database);
  if (!folder || differs_from_files(stored->sources, *folder)) return stored;
  const auto found = std::make_shared<Kernel>(*stored);
  found->sources.folder = *folder;
  found->sources.on_disk = true;
  return found;
}

Subjects::Subjects(Database& database, const DeviceInfo& device, CacheMode cache, std::optional<Precision> precision)
    : database_(database), device_(device), cache_(cache), precision_(precision) {
  tuned_ = History(database).last_winners();
  std::erase_if(tuned_, [&](const auto& entry) {
    const SeriesKey& key = entry.first;
    return key.device_key != device.key() || key.cache != cache ||
           !serves(key.precision, precision.value_or(key.precision));
  });
}

std::vector<Case> Subjects::tuned_cases(const std::function<void(const std::string&)>& note) const {
  std::set<std::string> texts;
  for (const auto& [key, point] : tuned_) texts.insert(key.case_text);
  std::vector<Case> cases;
  for (const std::string& text : texts) {
    try {
      const Case shape = parse_case(text);
      if (std::ranges::count(cases, shape) == 0) cases.push_back(shape);
    } catch (const Error& error) {
      // A user's op may have had other keys then.
      note(fmt::format("Leaving out {}: {}", text, error.what()));
    }
  }
  return cases;
}

Measured Subjects::configured(const Case& shape, const KernelPtr& kernel, const Overrides& overrides,
                              std::optional<Precision> precision) {
  const Variants variants(kernel, shape, device_, overrides);
  Measured variant{kernel, variants.default_config()};
  if (const auto reason = variants.rejection(variant.config)) {
    variant.outcome = {Status::Skipped, *reason};
    return variant;
  }
  variant.precision = variants.precision(variant.config);
  if (!serves(variant.precision, precision.value_or(variant.precision)))
    variant.outcome = {Status::Skipped, fmt::format("it is of class {}, and {} is asked for",
                                                    name_of(variant.precision), name_of(*precision))};
  // A race that stays hidden today is still there.
  for (const Measured& earlier : database_.known({shape, cache_})) {
    if (earlier.is(variant) && earlier.outcome.status == Status::Wrong) variant.outcome = earlier.outcome;
  }
  return variant;
}

Measured Subjects::renewed(const Case& shape, const Measured& stored, Precision precision,
                           std::vector<KernelPtr> current) {
  current.insert(current.end(), builtin_kernels().begin(), builtin_kernels().end());
  try {
    const bool is_at_hand = std::ranges::count(current, stored.kernel->name, &Kernel::name) > 0;
    if (const KernelPtr edited = is_at_hand ? nullptr : edited_version(*stored.kernel, database_))
      current.push_back(edited);
  } catch (const Error& error) {
    return {
        stored.kernel,
        stored.config,
        stored.precision,
        {Status::Skipped, fmt::format("its files have changed, so give --kernel FILE.toml --tuned: {}", error.what())}};
  }
  const KernelPtr today = successor_of(*stored.kernel, current);
  if (Compiler compiler; today && !plans_alike(stored, today, shape, device_, compiler))
    return configured(shape, today, only_values_of(stored.config), precision);
  Measured variant{stored.kernel, stored.config, stored.precision};
  if (!fits_its_op(*stored.kernel)) variant.outcome = {Status::Skipped, "the definition of its op has changed"};
  return variant;
}

std::vector<Subject> Subjects::winners(const Case& shape, const std::vector<KernelPtr>& named) {
  const auto last_winner = [&](Precision precision) {
    const auto found = tuned_.find({device_.key(), shape.text(), precision, cache_});
    return found == tuned_.end() ? nullptr : &found->second;
  };
  std::vector<Precision> classes;
  for (const Precision precision : kPrecisions) {
    if (!precision_ && last_winner(precision)) classes.push_back(precision);
  }
  if (classes.empty()) classes.push_back(precision_.value_or(Precision::F32));

  std::vector<Subject> subjects;
  for (const Precision precision : classes) {
    Measured& variant = subjects.emplace_back(Subject{shape, precision, {}}).variant;
    const HistoryPoint* last = last_winner(precision) ? last_winner(precision) : last_winner(Precision::F32);
    if (const auto choice = database_.best({shape, cache_}, precision)) {
      const auto is_named = [&](const Measured& one) {
        return std::ranges::count(named, one.kernel->name, &Kernel::name) > 0;
      };
      const bool lost = !is_named(choice->winner) && choice->selected && is_named(*choice->selected);
      variant = renewed(shape, lost ? *choice->selected : choice->winner, precision, named);
    } else if (last && !last->ok()) {
      variant.outcome = {last->status,
                         fmt::format("no winner is left since {} failed: {}", last->variant(), last->reason)};
    } else {
      variant.outcome = {Status::Skipped, "no winner is stored; `vkbench run` finds one"};
    }
  }
  return subjects;
}

std::optional<Subject> Subjects::defaults(const Case& shape, const std::vector<KernelPtr>& kernels,
                                          const Overrides& overrides) {
  std::optional<Measured> chosen;
  const auto runs = [](const Measured& variant) { return variant.outcome.status != Status::Skipped; };
  for (const KernelPtr& kernel : kernels) {
    if (kernel->op != shape.op()) continue;
    const Measured variant = configured(shape, kernel, overrides, precision_);
    if (chosen && runs(*chosen) && runs(variant)) {
      throw input_error("bench times one kernel for each case, and both {} and {} take {}", chosen->kernel->name,
                        kernel->name, shape.text());
    }
    if (!chosen || runs(variant)) chosen = variant;
  }
  if (!chosen) return std::nullopt;
  return Subject{shape, precision_.value_or(chosen->precision), *chosen};
}

}  // namespace vkb
