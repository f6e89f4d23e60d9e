#include "plan/instrument.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "plan/race_checks.h"
#include "plan/unset_values.h"

namespace vkb::spirv {
namespace {

using BoundBuffers = std::span<const InstrumentedProgram::BoundBuffer>;

// Unrolled checks take a driver up to thirty times as long to compile. Loops that stay in registers are left alone:
// unrolled, their checks fold away.
void keep_loops_rolled(Editor& editor, const Flow& flow, const std::vector<Access>& accesses) {
  std::set<size_t> costly;
  for (const Access& access : accesses) {
    if (access.pointer.space != Pointer::Space::Other) costly.insert(access.position);
  }
  constexpr size_t control = 2;
  for (const Flow::Loop& loop : flow.loops_around(costly)) {
    // Some other hints may not stand beside this one.
    if (editor.module().instructions()[loop.merge_instruction].word(control) <= word_of(spv::LoopControlMask::Unroll))
      editor.set_operand(loop.merge_instruction, control, word_of(spv::LoopControlMask::DontUnroll));
  }
}

std::string verb_of(Use use) {
  return use == Use::Pass ? "passes a pointer" : use == Use::Read || use == Use::AtomicRead ? "reads" : "writes";
}

// "the shared array `sums`", or "a shared array" if the module has no names.
std::string named_object(const std::string& kind, const std::string& name) {
  if (!name.empty()) return fmt::format("the {} `{}`", kind, name);
  return (kind.starts_with('a') ? "an " : "a ") + kind;
}

std::string explain_fault(const Site& site, uint32_t value, BoundBuffers buffers) {
  const int64_t number = static_cast<int32_t>(value);
  const bool in_buffer = site.space == Pointer::Space::Buffer;
  const std::string array = named_object(site.space == Pointer::Space::Shared ? "shared array" : "array", site.name);
  std::string text;
  if (site.kind == Site::Kind::Index) {
    text = fmt::format("{}{}: index {} of {}", array, in_buffer ? " in " + buffers[site.binding].name : "", number,
                       site.limit);
  } else {
    const auto size = static_cast<int64_t>(in_buffer ? buffers[site.binding].data_bytes : site.limit);
    const int64_t start = number * static_cast<int64_t>(site.stride) + site.offset;
    // An access that starts inside is known by its first byte outside.
    const int64_t byte = start < 0 ? start : std::max(start, size);
    text = in_buffer ? fmt::format("{}: binding {}, ", buffers[site.binding].name, site.binding) : array + ": ";
    text += fmt::format("byte {} of {}", byte, size);
  }
  return fmt::format("{} outside {}{}", verb_of(site.use), text, site.function.empty() ? "" : ", in " + site.function);
}

std::string explain_race(uint32_t race, const SharedLayout& shared, bool has_atomics) {
  const uint64_t byte = race >> kClashBits;
  const auto clash = static_cast<Clash>(race % (1U << kClashBits));
  std::vector<std::string> names;
  for (const auto& [id, variable] : shared.variables) {
    if (variable.begin <= byte && byte < variable.end && !variable.name.empty()) names.push_back(variable.name);
  }
  const char* meeting = clash == Clash::WriteAndWrite   ? "two invocations write it"
                        : clash == Clash::ReadAndAtomic ? "one invocation changes it atomically and another reads it"
                        : has_atomics                   ? "one invocation writes it and another uses it"
                                                        : "one invocation writes it and another reads it";
  return fmt::format("has a race on {}: {} with no barrier between",
                     named_object("shared variable", join(names, "` or `")), meeting);
}

}  // namespace
}  // namespace vkb::spirv

namespace vkb {

bool may_limit_loop_turns(const DeviceInfo& device) {
  constexpr int64_t mesa_26 = 26 << 22;
  return device.is_cpu() && device.property("driver_version") < mesa_26;
}

struct InstrumentedProgram::Legend {
  std::vector<spirv::Site> sites;
  uint32_t first_site_word = 0;
  spirv::SharedLayout shared;
  bool has_atomics = false;
};

InstrumentedProgram::InstrumentedProgram(const Program& plain, const DeviceInfo& device) : program_(plain) {
  const spirv::Module module(plain);
  const spirv::Flow flow(module);
  const spirv::SharedLayout shared(module);
  const std::vector<spirv::Access> accesses = find_accesses(module, flow);
  spirv::Editor editor(module);
  const spirv::CheckBuffer buffer(editor);
  spirv::BoundsChecks bounds(editor, buffer, shared);
  spirv::RaceChecks races(editor, buffer, flow, shared, accesses, device);

  // Insertions at one place keep their order, and the sizes that this loads are known only after the last access.
  const spirv::Flow::Function& entry = flow.function(module.entry());
  const spirv::Id prologue = editor.new_id();
  editor.at_start_of_block(entry.first_label).call(prologue, {});
  poison_unset_values(editor);
  races.mark_flow();
  for (size_t i = 0; i < accesses.size(); ++i) races.track(i, bounds.guard(accesses[i]));
  const auto report_words = static_cast<uint32_t>(bounds.first_site_word() + bounds.sites().size());
  editor.define(prologue, {}, [&](spirv::Code& code, const spirv::Words& /*parameters*/) {
    bounds.begin(code);
    races.begin(code, report_words);
    if (!may_limit_loop_turns(device)) poison_shared_memory(editor, code, accesses);
  });

  // At each return and not in a wrapper, so that an invocation which leaves early does not linger while others wait at
  // a barrier.
  const spirv::Id epilogue = editor.new_id();
  editor.define(epilogue, {}, [&](spirv::Code& code, const spirv::Words& /*parameters*/) {
    bounds.report(code);
    races.report(code);
  });
  for (size_t at = entry.begin; at < entry.end; ++at) {
    if (module.instructions()[at].opcode == spirv::OpReturn) editor.before(at).call(epilogue, {});
  }

  if (!may_limit_loop_turns(device)) spirv::keep_loops_rolled(editor, flow, accesses);
  program_.spirv = editor.assemble();
  ++program_.binding_count;
  if (!program_.forms.empty()) program_.forms.push_back(kPlainForm);
  check_buffer_bytes_ = (report_words + races.shadow_words()) * sizeof(uint32_t);
  legend_ = std::make_shared<Legend>(Legend{bounds.sites(), bounds.first_site_word(), shared, races.has_atomics()});
}

std::vector<uint32_t> InstrumentedProgram::blank_report(std::span<const BoundBuffer> buffers) const {
  std::vector<uint32_t> words(legend_->first_site_word + legend_->sites.size());
  for (size_t i = 0; i < buffers.size(); ++i)
    words.at(spirv::CheckBuffer::kSizesWord + i) = static_cast<uint32_t>(buffers[i].data_bytes);
  return words;
}

std::optional<std::string> InstrumentedProgram::finding(std::span<const uint32_t> report,
                                                        std::span<const BoundBuffer> buffers) const {
  // Bounds first: an access that was redirected may well race with another.
  if (const uint32_t fault = report[spirv::CheckBuffer::kFaultWord]; fault != 0) {
    const uint32_t site = ~fault - 1;
    if (site >= legend_->sites.size()) return "writes outside its buffers, over the report of this check";
    return spirv::explain_fault(legend_->sites[site], ~report[legend_->first_site_word + site], buffers);
  }
  if (const uint32_t race = report[spirv::CheckBuffer::kRaceWord]; race != 0)
    return spirv::explain_race(race, legend_->shared, legend_->has_atomics);
  return std::nullopt;
}

}  // namespace vkb
