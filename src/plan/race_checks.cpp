// Each cell of shared memory has shadow words in the check buffer. An access raises such a word, by an atomic maximum,
// to the stamp (phase, rank, invocation), and has met a race if the word held the same phase, another invocation and a
// rank that clashes with its own. A new phase outranks all that came before, so nothing is ever cleared.
//
// Writes rank above reads, so whatever follows a write meets it. A write meets only the highest of the readers before
// it, who may be the writer itself, so a second word orders the invocations the other way round.
//
// With subgroup barriers or matrices this is done twice: among subgroups, and among a subgroup's lanes, for which its
// own barriers start phases too.
#include "plan/race_checks.h"

#include <algorithm>
#include <numeric>

namespace vkb::spirv {
namespace {

// The sample: so many workgroups at each end of the dispatch, and at most so many spread between.
constexpr uint32_t kGroupsAtEachEnd = 4;
constexpr uint32_t kGroupsBetween = 5;
// A tracked access is hundreds of times slower, so an invocation tracks only so many in each outermost loop.
constexpr uint32_t kAccessBudget = 8192;
constexpr uint64_t kMostCellsWithoutLoop = 16;

constexpr uint32_t kInvocationBits = 12;
constexpr uint32_t kLaneBits = 8;
constexpr uint32_t kSubgroupPhaseBits = 10;
// Which lane moves which element of a matrix is the driver's secret, so a lane of no subgroup stands for them all.
constexpr uint32_t kMatrixLane = (1 << kLaneBits) - 1;

// A pair of shadow words, which finds one kind of access meeting the kinds that rank below it.
struct Contest {
  Use high;
  std::optional<Use> low;  // Nothing: all others, and two of the high kind clash too.
};
// Reads and atomics clash with each other but not among themselves, so each can hide the other, and each gets a turn.
constexpr std::array kContests{Contest{Use::Write, std::nullopt}, Contest{Use::AtomicWrite, Use::Read},
                               Contest{Use::Read, Use::AtomicWrite}};

std::span<const Contest> contests_for(bool has_atomics) {
  return std::span(kContests).first(has_atomics ? kContests.size() : 1);
}

}  // namespace

RaceChecks::RaceChecks(Editor& editor, const CheckBuffer& buffer, const Flow& flow, const SharedLayout& shared,
                       const std::vector<Access>& accesses, const DeviceInfo& device)
    : editor_(editor),
      module_(editor.module()),
      buffer_(buffer),
      flow_(flow),
      shared_(shared),
      accesses_(accesses),
      touches_(shared_touches(module_, flow, shared, accesses)) {
  const bool has_subgroup_barriers = std::ranges::any_of(
      module_.instructions(), [&](const Instruction& instruction) { return is_subgroup_barrier(instruction); });
  if (synchronises_by_hand(module_, accesses)) return;
  if (has_subgroup_barriers && device.property("subgroup_arithmetic") == 0) return;
  by_subgroups_ = has_subgroup_barriers;
  divide_into_regions();
  if (regions_.empty()) return;
  if (by_subgroups_) editor.require(word_of(spv::Capability::GroupNonUniform));
  for (Id* variable : {&shadow_, &allowance_, &budget_, &subgroup_phase_, &race_}) *variable = editor.private_number();
  phase_ = editor.private_number(1);
}

bool RaceChecks::is_subgroup_barrier(const Instruction& instruction) const {
  return instruction.opcode == OpControlBarrier && module_.value(instruction.word(0)) == word_of(spv::Scope::Subgroup);
}

// A cell is as large as it can be while every access covers whole cells, which makes most accesses one cell.
void RaceChecks::divide_into_regions() {
  is_one_region_ = shared_.overlaps || std::ranges::any_of(accesses_, [](const Access& access) {
                     return access.pointer.space == Pointer::Space::Shared && access.use == Use::Pass;
                   });
  for (size_t i = 0; i < accesses_.size(); ++i) {
    const Access& access = accesses_[i];
    const Pointer& pointer = access.pointer;
    if (pointer.space != Pointer::Space::Shared) continue;
    const auto variable = pointer.is_parameter ? SharedLayout::Variable() : shared_.variables.at(pointer.root);
    Region& region = regions_[region_of(pointer)];
    region.begin = is_one_region_ ? 0 : variable.begin;
    region.end = is_one_region_ ? shared_.bytes : variable.end;
    const auto must_divide = [&](uint64_t bytes) { region.cell_bytes = std::gcd(region.cell_bytes, bytes); };
    must_divide(variable.begin - region.begin + pointer.offset);
    for (const Pointer::Step& step : pointer.steps) {
      if (step.kind != Pointer::Step::Kind::Settled) must_divide(step.stride);
    }
    for (const Touch& touch : touches_[i]) {
      must_divide(std::gcd(touch.offset, touch.bytes));
      if (access.matrix) must_divide(access.matrix->stride_unit);
      by_subgroups_ = by_subgroups_ || access.matrix;
      region.is_written = region.is_written || access.use == Use::Write || access.use == Use::AtomicWrite;
      region.has_atomics = region.has_atomics || access.use == Use::AtomicRead || access.use == Use::AtomicWrite;
    }
  }
  std::erase_if(regions_, [](const auto& entry) { return !entry.second.is_written; });
  for (auto& [id, region] : regions_) {
    region.first_word = workgroup_words_;
    const uint64_t cells = (region.end - region.begin + region.cell_bytes - 1) / region.cell_bytes;
    workgroup_words_ += cells * words_per_cell(region);
  }
}

uint64_t RaceChecks::words_per_cell(const Region& region) const {
  return 2 * contests_for(region.has_atomics).size() * (by_subgroups_ ? 2 : 1);
}

uint64_t RaceChecks::shadow_words() const { return workgroup_words_ * (2 * kGroupsAtEachEnd + kGroupsBetween); }

bool RaceChecks::has_atomics() const {
  return std::ranges::any_of(regions_, [](const auto& entry) { return entry.second.has_atomics; });
}

void RaceChecks::track(size_t index, const Address& address) {
  const Access& access = accesses_[index];
  const auto region = regions_.find(region_of(access.pointer));
  if (region == regions_.end()) return;
  for (const Touch& touch : touches_[index]) {
    Code code = editor_.before(touch.select.value_or(access.position));
    Id counts = access.matrix ? address.matrix_fits : code.test(OpIEqual, code.number(0), code.number(0));
    if (touch.select) {
      const Id condition = module_.instructions()[*touch.select].word(2);
      counts = code.test(touch.if_true ? OpLogicalEqual : OpLogicalNotEqual, condition, counts);
    }
    const Shape shape{region->first, access.use, touch.bytes / region->second.cell_bytes,
                      access.matrix ? access.matrix->lines : 0};
    code.call(tracker(shape), {counts, code.add(address.byte, code.number(touch.offset)),
                               access.matrix ? address.line_pitch : code.number(0)});
  }
}

Id RaceChecks::tracker(const Shape& shape) {
  Id& function = trackers_[shape];
  if (function != 0) return function;
  const Words parameter_types{editor_.type(OpTypeBool), editor_.uint_type(), editor_.uint_type()};
  function = editor_.new_id();
  editor_.define(function, parameter_types, [&](Code& code, const Words& parameters) {
    Id wanted = code.test(OpLogicalAnd, parameters[0], code.test(OpSGreaterThan, code.load(budget_), code.number(0)));
    // A phase that no longer fits its stamp would be taken for an earlier one.
    const auto require_fit = [&](Id variable, uint32_t bits) {
      wanted = code.test(OpLogicalAnd, wanted, code.test(OpULessThan, code.load(variable), code.number(1U << bits)));
    };
    require_fit(phase_, 31 - (by_subgroups_ ? kLaneBits + kSubgroupPhaseBits : kInvocationBits));
    if (by_subgroups_) require_fit(subgroup_phase_, kSubgroupPhaseBits);
    code.when(wanted, [&] { track_cells(code, shape, parameters[1], parameters[2]); });
  });
  return function;
}

void RaceChecks::track_cells(Code& code, const Shape& shape, Id byte, Id line_pitch) {
  const Region& region = regions_.at(shape.region);
  const bool is_matrix = shape.matrix_lines > 0;
  const std::vector<Stamp> own = stamps(code, is_matrix);
  const auto in_cells = [&](Id bytes) { return code.apply(OpUDiv, bytes, code.number(region.cell_bytes)); };
  const Id first = in_cells(code.apply(OpISub, byte, code.number(region.begin)));
  const auto visit = [&](Id cell) {
    code.store(budget_, code.apply(OpISub, code.load(budget_), code.number(1)));
    visit_cell(code, shape, own, code.add(first, cell), byte);
  };
  const Id cells = code.number(shape.cells);
  if (is_matrix) {
    const Id pitch = in_cells(line_pitch);
    const Id lane = code.built_in(word_of(spv::BuiltIn::SubgroupLocalInvocationId));
    const Id lanes = code.built_in(word_of(spv::BuiltIn::SubgroupSize));
    code.for_range(lane, code.number(shape.cells * shape.matrix_lines), lanes, [&](Id item) {
      const Id line = code.apply(OpIMul, code.apply(OpUDiv, item, cells), pitch);
      visit(code.add(line, code.apply(OpUMod, item, cells)));
    });
  } else if (shape.cells > kMostCellsWithoutLoop) {
    code.for_range(code.number(0), cells, code.number(1), visit);
  } else {
    for (uint64_t cell = 0; cell < shape.cells; ++cell) visit(code.number(cell));
  }
}

// With the rank's bit, just above the ID, left clear.
std::vector<RaceChecks::Stamp> RaceChecks::stamps(Code& code, bool of_matrix) {
  const auto stamp = [&](Id phase, Id id, uint32_t id_bits) {
    return Stamp{code.add(code.times(phase, 2U << id_bits), id), id_bits};
  };
  const Id phase = code.load(phase_);
  if (!by_subgroups_)
    return {stamp(phase, code.built_in(word_of(spv::BuiltIn::LocalInvocationIndex)), kInvocationBits)};
  const Id phases = code.times(phase, 1U << kSubgroupPhaseBits);
  const Id fine_phase = code.add(phases, code.load(subgroup_phase_));
  const Id lane =
      of_matrix ? code.number(kMatrixLane) : code.built_in(word_of(spv::BuiltIn::SubgroupLocalInvocationId));
  return {stamp(phase, code.built_in(word_of(spv::BuiltIn::SubgroupId)), kInvocationBits),
          stamp(fine_phase, lane, kLaneBits)};
}

void RaceChecks::visit_cell(Code& code, const Shape& shape, const std::vector<Stamp>& stamps, Id cell, Id byte) {
  const Region& region = regions_.at(shape.region);
  const Id in_shadow = code.times(cell, words_per_cell(region));
  const Id first_word = code.add(code.load(shadow_), in_shadow);
  uint64_t word = region.first_word;
  Id clash = code.number(0);
  for (const Stamp& stamp : stamps) {
    const uint32_t rank = 1U << stamp.id_bits;
    for (const Contest& contest : contests_for(region.has_atomics)) {
      const bool is_high = shape.use == contest.high;
      for (const uint32_t reversal : {0U, rank - 1}) {
        const uint64_t own_word = word++;
        if (!is_high && contest.low && shape.use != contest.low) continue;
        const Id own = code.apply(OpBitwiseXor, stamp.value, code.number(reversal | (is_high ? rank : 0)));
        const Id met = buffer_.raise(code, code.add(first_word, code.number(own_word)), own);
        const Id difference = code.apply(OpBitwiseXor, met, own);
        // Whether the stamps differ by more than `least` and less than a rank more: in the ID, and by that rank.
        const auto found = [&](uint32_t least, Clash kind) {
          const Id excess = code.apply(OpISub, difference, code.number(least + 1));
          const Id matches = code.test(OpULessThan, excess, code.number(rank - 1));
          clash = code.select(matches, code.number(static_cast<uint32_t>(kind)), clash);
        };
        found(rank, contest.low ? Clash::ReadAndAtomic : Clash::WriteAndOther);
        if (is_high && !contest.low) found(0, Clash::WriteAndWrite);
      }
    }
  }
  const Id race = code.add(code.times(byte, 1U << kClashBits), clash);
  const Id has_clash = code.test(OpINotEqual, clash, code.number(0));
  code.store(race_, code.select(has_clash, race, code.load(race_)));
}

void RaceChecks::mark_flow() {
  if (regions_.empty()) return;
  const auto& instructions = module_.instructions();
  for (const auto& [id, function] : flow_.functions()) {
    for (size_t at = function.begin; at < function.end; ++at) {
      if (instructions[at].opcode == OpControlBarrier) mark_barrier(at);
    }
  }
  for (const Flow::Loop& loop : flow_.outermost_loops()) {
    Code code = editor_.at_start_of_block(loop.merge_label);
    code.store(budget_, code.load(allowance_));
  }
}

void RaceChecks::mark_barrier(size_t position) {
  Code code = editor_.before(position);
  if (is_subgroup_barrier(module_.instructions()[position])) {
    // Some lanes may have passed barriers that others branched around.
    editor_.require(word_of(spv::Capability::GroupNonUniformArithmetic));
    const Id latest = code.compute(
        OpGroupNonUniformUMax, editor_.uint_type(),
        {code.number(word_of(spv::Scope::Subgroup)), word_of(spv::GroupOperation::Reduce), code.load(subgroup_phase_)});
    code.store(subgroup_phase_, code.add(latest, code.number(1)));
  } else {
    code.store(phase_, code.add(code.load(phase_), code.number(1)));
    if (by_subgroups_) code.store(subgroup_phase_, code.number(0));
  }
}

void RaceChecks::begin(Code& code, uint32_t first_shadow_word) {
  if (regions_.empty()) return;
  Id group = code.number(0);
  Id groups = code.number(1);
  for (const uint32_t axis : {2U, 1U, 0U}) {
    const Id count = code.built_in(word_of(spv::BuiltIn::NumWorkgroups), axis);
    const Id slower = code.apply(OpIMul, group, count);
    group = code.add(slower, code.built_in(word_of(spv::BuiltIn::WorkgroupId), axis));
    groups = code.apply(OpIMul, groups, count);
  }
  const Id one = code.number(1);
  const Id at_each_end = code.number(kGroupsAtEachEnd);
  const Id from_end = code.apply(OpISub, code.apply(OpISub, groups, one), group);
  const Id is_early = code.test(OpULessThan, group, at_each_end);
  const Id is_late = code.test(OpULessThan, from_end, at_each_end);
  // Odd, so that the sample does not keep to one column of a grid of tiles.
  const Id gap = code.apply(OpBitwiseOr, code.add(code.apply(OpUDiv, groups, code.number(kGroupsBetween)), one), one);
  const Id is_between = code.test(OpIEqual, code.apply(OpUMod, group, gap), code.number(0));
  const Id between = code.add(code.apply(OpUDiv, group, gap), code.number(uint64_t{2} * kGroupsAtEachEnd));
  const Id slot = code.select(is_early, group, code.select(is_late, code.add(from_end, at_each_end), between));
  code.store(shadow_, code.add(code.times(slot, workgroup_words_), code.number(first_shadow_word)));

  const Id is_sampled = code.test(OpLogicalOr, code.test(OpLogicalOr, is_early, is_late), is_between);
  const Id allowance = code.select(is_sampled, code.number(kAccessBudget), code.number(0));
  code.store(allowance_, allowance);
  code.store(budget_, allowance);
}

void RaceChecks::report(Code& code) {
  if (regions_.empty()) return;
  const Id race = code.load(race_);
  code.when(code.test(OpINotEqual, race, code.number(0)),
            [&] { buffer_.raise(code, code.number(CheckBuffer::kRaceWord), race); });
}

}  // namespace vkb::spirv
