#include "measure/verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace vkb {
namespace {

constexpr uint32_t kMaxGroups = 2048;

// What successive runs of a check start from.
struct Start {
  uint32_t word;
  bool after_decoy;
  const char* remark;
};
constexpr std::array kStarts = std::to_array<Start>({
    {kPoison, false, ""},
    {kPoison, true, ", which followed one on other inputs"},
    {kLargePositive, false, ", whose output and scratch started large and positive"},
    {kLargeNegative, false, ", whose output and scratch started large and negative"},
});
static_assert(kStarts.size() == kStartCount);

uint32_t groups_for(uint64_t items) {
  constexpr uint64_t items_per_group = 2048;
  return static_cast<uint32_t>(std::min<uint64_t>(items / items_per_group + 1, kMaxGroups));
}

template <class T>
std::span<const T> host_view(const gpu::Buffer& buffer) {
  return {reinterpret_cast<const T*>(buffer.host), buffer.size / sizeof(T)};
}

std::vector<Judge> further_judges(const Signature& tensors, Reference& reference) {
  std::vector<Judge> judges;
  for (size_t i = 1; i < tensors.result_count(); ++i)
    judges.emplace_back(tensors.result(i), std::move(reference.result(i)), result_name(i));
  return judges;
}

uint32_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }

}  // namespace

Verifier::Verifier(gpu::Device& device, Pipelines& pipelines, Workspace& workspace, Reference reference)
    : device_(device),
      workspace_(workspace),
      further_(further_judges(workspace.signature(), reference)),
      judge_(workspace.signature().dst, std::move(reference)),
      checksum_(pipelines.harness("checksum", 2)),
      compare_(pipelines.harness("compare", 5)),
      sums_(device.allocate(workspace.signature().sources.size() * sizeof(uint32_t))),
      host_sums_(device.allocate(sums_.size, gpu::Memory::Host)),
      verdicts_(device.allocate(judge_.pieces().size() * sizeof(float), gpu::Memory::Host)) {
  device_.execute([&](gpu::Commands& commands) { record_checksums(commands); });
  pristine_checksums_ = checksums();
}

Outcome Verifier::check(const Plan& plan, const Tolerance& tolerance, const CheckRequest& request) {
  const Workspace::Setup setup = workspace_.set_up(plan);
  const bool on_device = request.on_device && upload_reference();
  double worst = 0;
  for (uint32_t repeat = 0; repeat < request.repeats; ++repeat) {
    const Start& start = kStarts.at(repeat % kStarts.size());
    Outcome outcome = check_once(workspace_.starting_at(start.word, setup), tolerance, on_device, start.after_decoy);
    if (!outcome.ok()) {
      if (repeat > 0) outcome.reason += fmt::format("; only in run {} of the same inputs{}", repeat + 1, start.remark);
      return outcome;
    }
    worst = std::max(worst, outcome.nmse);
  }
  return {Status::Ok, "", worst};
}

Outcome Verifier::judge_output(const Tolerance& tolerance) {
  if (upload_reference()) {
    device_.execute([&](gpu::Commands& commands) { record_comparison(commands, tolerance, kPoison); });
    if (const auto nmse = passing_nmse(tolerance)) return {Status::Ok, "", *nmse};
  }
  return judge_on_host(tolerance, workspace_.tensors());
}

Outcome Verifier::judge_on_host(const Tolerance& tolerance, const BufferSet& buffers) {
  Outcome outcome = judge_.judge(workspace_.read_output(), tolerance, buffers.at("dst").poison_word);
  for (size_t i = 1; i <= further_.size() && outcome.ok(); ++i) {
    const double worst = outcome.nmse;
    outcome = further_[i - 1].judge(workspace_.read_output(i), tolerance.of_result(i),
                                    buffers.at(result_name(i)).poison_word);
    outcome.nmse = std::max(outcome.nmse, worst);
  }
  return outcome;
}

std::optional<std::string> Verifier::inspect(const Workspace::Setup& setup,
                                             const std::function<void(gpu::Commands&)>& work) {
  if (const uint64_t bytes = setup.buffers.size() * GuardedBuffer::kGuardBytes; guards_.size < bytes) {
    guards_ = device_.allocate(bytes, gpu::Memory::Host);
  }
  device_.execute([&](gpu::Commands& commands) {
    if (work) work(commands);
    commands.full_barrier();
    uint64_t at = 0;
    for (const auto& [name, buffer] : setup.buffers) {
      commands.copy(buffer.guard(), guards_.slice(at, buffer.guard().size));
      at += GuardedBuffer::kGuardBytes;
    }
    record_checksums(commands);
  });
  if (auto problem = damage(setup.buffers)) {
    // It may have written anywhere.
    workspace_.restore_inputs();
    values_ = scales_ = {};
    return problem;
  }
  for (const std::string& name : setup.plan.zeroed) {
    std::vector<std::byte> left(setup.buffers.at(name).data_bytes);
    device_.download(setup.buffers.at(name).data(), left);
    if (std::ranges::count(left, std::byte{0}) != std::ssize(left)) {
      return fmt::format("it did not leave its zeroed scratch buffer {} all zero", name);
    }
  }
  return std::nullopt;
}

Outcome Verifier::check_once(const Workspace::Setup& setup, const Tolerance& tolerance, bool on_device,
                             bool after_decoy) {
  const uint32_t start = setup.buffers.at("dst").poison_word;
  const BufferSet decoy = after_decoy ? workspace_.with_zero_inputs(setup.buffers) : BufferSet();
  const auto problem = inspect(setup, [&](gpu::Commands& commands) {
    workspace_.reset(commands, setup.plan, setup.buffers);
    if (after_decoy) {
      workspace_.bind(commands, setup, decoy).run();
      workspace_.reset_output(commands, setup.plan, setup.buffers);
    }
    workspace_.bind(commands, setup, setup.buffers).run();
    commands.full_barrier();
    if (on_device) record_comparison(commands, tolerance, start);
  });
  if (problem) return {Status::Wrong, *problem};
  if (const auto nmse = on_device ? passing_nmse(tolerance) : std::nullopt) return {Status::Ok, "", *nmse};
  return judge_on_host(tolerance, setup.buffers);
}

void Verifier::record_checksums(gpu::Commands& commands) const {
  commands.fill(sums_, 0);
  for (uint32_t slot = 0; slot < workspace_.signature().sources.size(); ++slot) {
    const GuardedBuffer& source = workspace_.tensors().at(fmt::format("src{}", slot));
    const auto words = static_cast<uint32_t>(source.data_bytes / sizeof(uint32_t));
    commands.full_barrier();
    commands.dispatch(commands.bind(checksum_, std::array{source.whole, sums_}), std::array{words, slot},
                      {groups_for(words), 1, 1});
  }
  commands.full_barrier();
  commands.copy(sums_, host_sums_);
}

std::vector<uint32_t> Verifier::checksums() const {
  const auto sums = host_view<uint32_t>(host_sums_);
  return {sums.begin(), sums.end()};
}

std::optional<std::string> Verifier::damage(const BufferSet& buffers) const {
  uint64_t at = 0;
  for (const auto& [name, buffer] : buffers) {
    const auto words = host_view<uint32_t>(guards_.slice(at, buffer.guard().size));
    const auto changed =
        std::ranges::find_if(words, [intact = buffer.guard_word](uint32_t word) { return word != intact; });
    if (changed != words.end()) {
      return fmt::format("it wrote past the end of {}, first at byte {} of a buffer of {}", name,
                         buffer.data_bytes + (changed - words.begin()) * sizeof(uint32_t), buffer.data_bytes);
    }
    at += GuardedBuffer::kGuardBytes;
  }
  const auto now = checksums();
  const auto changed = std::ranges::mismatch(now, pristine_checksums_).in1;
  if (changed != now.end()) return fmt::format("it changed its input src{}", changed - now.begin());
  return std::nullopt;
}

bool Verifier::upload_reference() {
  if (scales_.state) return true;
  const Reference& reference = judge_.reference();
  if (!further_.empty() || !reference.precise.empty()) return false;
  if (std::cmp_greater(reference.values.size(), device_.info().property("max_buffer_bytes"))) return false;
  std::vector<uint32_t> pieces;
  for (const auto& [part, begin, end] : judge_.pieces())
    pieces.insert(pieces.end(), {static_cast<uint32_t>(begin), static_cast<uint32_t>(end), bits_of(1 / rms(part))});
  try {
    pieces_ = device_.allocate(pieces.size() * sizeof(uint32_t));
    values_ = device_.allocate(reference.values.size());
    scales_ = device_.allocate(reference.scales.size());
  } catch (const gpu::OutOfMemory&) {
    values_ = {};
    return false;
  }
  device_.upload(std::as_bytes(std::span(pieces)), pieces_);
  device_.upload(reference.values.as<std::byte>(), values_);
  device_.upload(reference.scales.as<std::byte>(), scales_);
  return true;
}

// Errors are summed in units of this, so that their squares stay within a float's range.
double Verifier::rms(size_t part) const {
  const Part& range = judge_.reference().parts[part];
  return std::clamp(std::sqrt(judge_.energy(part) / static_cast<double>(range.end - range.begin)), 1e-30, 1e30);
}

void Verifier::record_comparison(gpu::Commands& commands, const Tolerance& tolerance, uint32_t start) const {
  // A slot that the shader failed to write then reads as NaN, which does not pass.
  commands.fill(verdicts_, kPoison);
  commands.full_barrier();
  const auto pieces = static_cast<uint32_t>(judge_.pieces().size());
  const std::array buffers{workspace_.tensors().at("dst").whole, values_, scales_, pieces_, verdicts_};
  const std::array push{pieces, workspace_.signature().dst.type == &kF16 ? 1U : 0U, start, bits_of(tolerance.element)};
  commands.dispatch(commands.bind(compare_, buffers), push,
                    {std::min(pieces, kMaxGroups), (pieces + kMaxGroups - 1) / kMaxGroups, 1});
}

std::optional<double> Verifier::passing_nmse(const Tolerance& tolerance) const {
  std::vector<double> squares;
  for (const float verdict : host_view<float>(verdicts_)) {
    if (!(verdict >= 0)) return std::nullopt;
    squares.push_back(verdict * std::pow(rms(judge_.pieces()[squares.size()].part), 2));
  }
  const double worst = judge_.worst_nmse(squares).second;
  return worst <= tolerance.nmse ? std::optional(worst) : std::nullopt;
}

}  // namespace vkb
