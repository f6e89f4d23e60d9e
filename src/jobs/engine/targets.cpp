#include "jobs/engine/targets.h"

#include "base/error.h"
#include "base/os.h"
#include "jobs/tuning/console.h"
#include "ops/registry.h"

namespace vkb {
namespace {

// Engines ask for the logits of one token or a few, and checking those of many would take most of the time.
constexpr int64_t kMostCompanionBytes = 48 << 20;
// Of its product's time: what a fused case counts for, so that it comes after that product.
constexpr double kFusedShare = 0.5;

// A machine that shares its memory with a loaded model has far less than it says.
bool fits(const Case& shape, const DeviceInfo& device, bool says_why = false) {
  try {
    require_fit(parse_case(shape.text()), device, free_memory_bytes());
    return true;
  } catch (const Error& error) {
    if (says_why) print_note(fmt::format("Left out: {}", error.what()));
    return false;
  }
}

bool is_near(const Target& known, const Case& shape) {
  const Case& tuned = known.question.shape;
  if (tuned.op() != shape.op() || tuned.distance(shape) >= 1) return false;
  if (!known.tokens.empty() && (tuned.integer(known.tokens) == 1) != (shape.integer(known.tokens) == 1)) return false;
  Case moved = shape;
  for (const std::string& key : known.varies) moved = moved.with(key, tuned.value(key));
  return moved == tuned;
}

void add_target(std::vector<Target>& targets, const Target& target) {
  const auto near =
      std::ranges::find_if(targets, [&](const Target& known) { return is_near(known, target.question.shape); });
  if (near == targets.end()) {
    targets.push_back(target);
    return;
  }
  near->time_us += target.time_us;
  near->precision = std::max(near->precision, target.precision);
}

// Engines fuse a neighbour into a product of one token only.
Case unfused(Case shape) {
  if (!shape.op().starts_with("MUL_MAT")) return shape;
  for (const CaseKey& key : find_op(shape.op()).keys()) {
    if (key.name == "add" || key.name == "mul") shape = shape.with(key.name, key.fallback);
  }
  return shape;
}

// A range reaches four times further each way, so these leave no gap up to 65,536 keys.
std::vector<Case> in_every_context(const Case& shape, const DeviceInfo& device) {
  const std::string& key = find_op(shape.op()).description().context;
  if (key.empty() || device.is_cpu()) return {shape};
  return {shape.with(key, int64_t{256}), shape.with(key, int64_t{2048}), shape.with(key, int64_t{16384})};
}

}  // namespace

std::vector<Target> observed_targets(const std::vector<ProfileRow>& rows, const DeviceInfo& device,
                                     std::optional<Precision> precision) {
  std::vector<Target> targets;
  for (const ProfileRow& row : rows) {
    if (!row.shape || !fits(*row.shape, device, true)) continue;
    const Precision wanted = precision.value_or(row.precision);
    add_target(targets, {{*row.shape, CacheMode::Cold, 1}, wanted, row.time_us(), row.tokens, row.varies});
    if (row.fused) add_target(targets, {{*row.fused, CacheMode::Cold, 1}, wanted, kFusedShare * row.time_us(), "", {}});
  }
  std::ranges::stable_sort(targets, std::greater(), &Target::time_us);
  return targets;
}

std::vector<Target> companion_targets(const std::vector<Target>& observed, const DeviceInfo& device,
                                      const std::vector<int64_t>& token_counts) {
  std::vector<Target> all = observed;
  for (const int64_t count : token_counts) {
    for (Target target : observed) {
      if (target.tokens.empty()) continue;
      const Case moved = unfused(target.question.shape.with(target.tokens, count));
      for (const Case& shape : in_every_context(moved, device)) {
        target.question.shape = shape;
        if (fits(shape, device) && find_op(shape.op()).signature(shape).dst.dense_bytes() <= kMostCompanionBytes)
          add_target(all, target);
      }
    }
  }
  return {all.begin() + std::ssize(observed), all.end()};
}

void lend_gains(const Target& target, std::vector<Gain>& gains) {
  const auto raced = std::ranges::find_if(
      gains, [&](const Gain& gain) { return gain.is_covered && gain.row.shape == target.question.shape; });
  for (Gain& gain : gains) {
    if (raced == gains.end() || gain.is_covered || gain.row.name != raced->row.name) continue;
    if (gain.row.shape && is_near(target, *gain.row.shape)) gain = {gain.row, raced->winner, raced->ratio, true};
  }
}

std::vector<std::string> range_keys(const Target& target) {
  std::vector<std::string> keys = target.varies;
  // What wins for one token is seldom any good for two.
  if (!target.tokens.empty() && target.question.shape.integer(target.tokens) == 1) std::erase(keys, target.tokens);
  return keys;
}

}  // namespace vkb
