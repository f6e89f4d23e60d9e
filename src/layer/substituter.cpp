#include "layer/substituter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"

namespace vkb::layer {
namespace {

constexpr uint32_t kNanBits = 0x7FC00000;

// The engine's result, the substitute's, and that without its addends.
uint64_t copied_bytes(const Site& site) { return (site.addends.empty() ? 2 : 3) * site.result_bytes; }

// A turn that is given back unless its outcome arrives.
class Ticket {
 public:
  Ticket(std::shared_ptr<Heat> heat, Contest::Turn turn) : heat_(std::move(heat)), turn_(turn) {}
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket() {
    if (heat_) heat_->contest.withdraw(turn_);
  }

  std::shared_ptr<Heat> redeem() { return std::move(heat_); }

 private:
  std::shared_ptr<Heat> heat_;
  Contest::Turn turn_;
};

}  // namespace

Substituter::Substituter(const Settings& settings, Gpu& gpu, const Objects& objects, std::optional<Offers> offers,
                         std::string lack)
    : settings_(settings), gpu_(gpu), objects_(objects), offers_(std::move(offers)), lack_(std::move(lack)) {}

void Substituter::dispatch(Recording& recording, const std::shared_ptr<Site>& site,
                           const std::function<void()>& engine) {
  const Dispatch& bound = recording.bound;
  if (!site->offer) {
    site->offer = std::make_shared<Offer>(offers_ ? offers_->offer_for(*site, bound)
                                                  : Offer{{}, {}, site->is_op() ? lack_ : site->problem, nullptr, {}});
    site->scope.reset();
  }
  const bool is_plain = bound.has_fresh_set && bound.has_fresh_push && bound.pushed_bytes == bound.shader->push_bytes &&
                        bound.groups[0] > 0;
  const auto& held = recording.held;
  if (held && is_plain && site->rule && site->rule->adds_up && site->result_bytes == held->site->result_bytes &&
      bound.ranges[0].starts_with(held->dispatch.ranges[held->site->result.binding])) {
    const std::function<void()> both = [&] {
      recording.release_barrier();
      held->dispatch.replay(gpu_, recording.commands);
      recording.barrier();
      recording.disturb();
      engine();
    };
    operands_.sources = held->sources;
    operands_.bindings = held->dispatch.ranges;
    operands_.result = bound.ranges[site->rule->result];
    const bool replaced = serve({recording, *held->site, operands_, both});
    const std::shared_ptr<Site> product = std::exchange(recording.held, std::nullopt)->site;
    count(*site, replaced ? product->offer->outcome : "", replaced ? "" : site->problem);
    return;
  }
  settle(recording);

  const Offer& offer = *site->offer;
  const char* doubt = !offer.heat               ? offer.lack.c_str()
                      : !is_plain               ? "it is bound in a way that vkbench does not follow"
                      : !recording.is_ordered() ? "its command buffer is secondary, or may run twice at once"
                                                : nullptr;
  if (doubt) {
    count(*site, "", doubt);
    engine();
    return;
  }
  find_sources(*site, recording, operands_.sources);
  if (site->in_parts && offer.heat->contest.winner() != 0) {
    recording.held = {bound, site, operands_.sources};
    return;
  }
  const Range& whole = bound.ranges[site->result.binding];
  operands_.bindings = bound.ranges;
  operands_.result = whole.part(site->result.offset, whole.size - std::min(whole.size, site->result.offset));
  serve({recording, *site, operands_, engine});
}

void Substituter::settle(Recording& recording) {
  if (!recording.held) return;
  const auto held = std::exchange(recording.held, std::nullopt);
  recording.release_barrier();
  held->dispatch.replay(gpu_, recording.commands);
  recording.barrier();
  recording.disturb();
  count(*held->site, "", "no dispatch that adds up its parts came next");
}

void Substituter::after_recordings_ended() {
  trial_space_.trim();
  // What a loser needed goes, and the winners take theirs anew.
  if (has_scratch_of_trials_) has_scratch_of_trials_ = !scratch_.trim();
}

// Null if the buffers are as the substitute needs them.
const char* Substituter::misfit(const Call& call, const Substitute& substitute) const {
  const auto& [sources, bindings, whole_result] = call.operands;
  const Range result = whole_result.part(0, call.site.result_bytes);
  if (whole_result.size < result.size) return "its result's buffer is too small for its case";
  if (!substitute.constants.empty()) return nullptr;
  if (call.site.result.offset % gpu_.alignment != 0) return "its result is not aligned";
  for (size_t i = 0; i < substitute.source_bytes.size(); ++i) {
    if (substitute.source_bytes[i] == 0) continue;
    if (i >= sources.size() || sources[i].size < substitute.source_bytes[i])
      return "a source's buffer is too small for its case";
    const Site::Place& place = *call.site.sources[i];
    if (place.offset % gpu_.alignment != 0) return "a source is not aligned";
    const Range source = sources[i].part(0, substitute.source_bytes[i]);
    const bool is_result = source.starts_with(result) && source.size == result.size;
    const bool is_addend = std::ranges::count(call.site.addends, place.binding) > 0;
    if (std::cmp_equal(i, substitute.in_place) ? !is_result : source.overlaps(result) && !(is_result && is_addend))
      return "a source overlaps its result";
  }
  return nullptr;
}

bool Substituter::serve(const Call& call) {
  Offer& offer = *call.site.offer;
  Contest& contest = offer.heat->contest;
  const char* doubt = nullptr;
  for (const Substitute& substitute : offer.substitutes) doubt = doubt ? doubt : misfit(call, substitute);
  if (!doubt && !contest.winner()) {
    // A trial that stayed in a command buffer would slow it for ever.
    if (!call.recording.runs_once())
      doubt = "its command buffer is recorded once, so no substitute can be checked in it";
    if (!settings_.force && !call.recording.can_time()) doubt = "its queue has no timestamps";
    if (!objects_.can_copy_from(call.operands.result.buffer)) doubt = "its result cannot be copied for a check";
  }
  const auto turn =
      doubt || contest.winner() ? std::nullopt : contest.next_turn(staging_.has_room(copied_bytes(call.site)));
  const size_t entrant = doubt ? 0 : turn ? turn->entrant : contest.winner().value_or(0);

  bool has_run = false;
  const std::function<void()> engine = [&] {
    call.engine();
    has_run = true;
  };
  try {
    if (turn) {
      take_turn({call.recording, call.site, call.operands, engine}, *turn);
    } else if (entrant > 0) {
      Substitute& winner = offer.substitutes[entrant - 1];
      prepare(winner);
      run(call.recording, call.site, winner, call.operands, settings_.fuses);
      count(call.site, winner.kernel, "");
      return true;
    }
  } catch (const CallFailed& failure) {
    contest.disqualify(entrant, failure.what());
    if (settings_.job == Job::Serve) say(fmt::format("{}; the engine's own shader runs in its place", failure.what()));
  }
  if (!has_run) engine();
  count(call.site, "", doubt ? std::string_view(doubt) : contest.reason());
  return false;
}

// The engine's own dispatch always gives the result. A substitute runs before it, since the result may be an addend.
void Substituter::take_turn(const Call& call, const Contest::Turn& turn) {
  Recording& recording = call.recording;
  const auto ticket = std::make_shared<Ticket>(call.site.offer->heat, turn);
  Substitute* substitute = turn.entrant > 0 ? &call.site.offer->substitutes[turn.entrant - 1] : nullptr;
  if (substitute) prepare(*substitute);
  has_scratch_of_trials_ = has_scratch_of_trials_ || (substitute && !substitute->scratch_bytes.empty());
  if (turn.checks) {
    return check_substitute(call, *substitute, [this, ticket, turn](const Agreement& agreement) {
      const auto heat = ticket->redeem();
      heat->contest.checked(turn.entrant, agreement);
      const std::string& failure = heat->contest.entrants()[turn.entrant].failure;
      if (!failure.empty() && settings_.job == Job::Serve)
        say(fmt::format("{} stays as it is at {}: {}", heat->shader, heat->case_text, failure));
    });
  }
  const Operands operands = substitute ? trial_operands(call, *substitute, 1) : Operands{};
  recording.barrier();
  const size_t before = recording.timestamp();
  if (substitute) {
    run(recording, call.site, *substitute, operands, false);
  } else {
    call.engine();
  }
  const size_t after = recording.timestamp();
  recording.barrier();
  recording.when_done([ticket, turn, before, after](std::span<const double> times) {
    ticket->redeem()->contest.timed(turn.entrant, times[after] - times[before]);
  });
}

Substituter::Operands Substituter::trial_operands(const Call& call, const Substitute& substitute, size_t results) {
  Recording& recording = call.recording;
  const uint64_t bytes = call.site.result_bytes;
  trial_space_.provide(recording, recording.trial_space, results * gpu_.aligned(bytes), results * gpu_.aligned(bytes));
  Operands operands = call.operands;
  operands.result = recording.trial_space->whole().part(0, bytes);
  recording.barrier();
  if (substitute.in_place < 0) return operands;
  gpu_.copy(recording.commands, call.operands.result, operands.result);
  operands.sources[substitute.in_place] = operands.result;
  return operands;
}

void Substituter::check_substitute(const Call& call, Substitute& substitute,
                                   const std::function<void(const Agreement&)>& conclude) {
  Recording& recording = call.recording;
  const Site& site = call.site;
  const uint64_t bytes = site.result_bytes;
  const bool has_addends = !site.addends.empty();
  const auto copies = staging_.take(copied_bytes(site));
  recording.keep(copies);

  // An expert's addend holds a row for every expert.
  uint64_t addend_bytes = 0;
  for (const size_t binding : site.addends)
    addend_bytes = std::max(addend_bytes, gpu_.aligned(call.operands.bindings[binding].size));
  Operands operands = trial_operands(call, substitute, 1 + (addend_bytes + bytes - 1) / bytes);
  const auto run_and_copy = [&](uint64_t to) {
    if (substitute.in_place < 0) gpu_.fill(recording.commands, operands.result, kNanBits);
    recording.barrier();
    run(recording, site, substitute, operands, false);
    recording.barrier();
    gpu_.copy(recording.commands, operands.result, copies->buffer.whole().part(to, bytes));
    recording.barrier();
  };
  run_and_copy(bytes);
  if (has_addends) {
    const Range zeros = recording.trial_space->whole().part(gpu_.aligned(bytes), addend_bytes);
    gpu_.fill(recording.commands, zeros, 0);
    for (const size_t binding : site.addends) {
      operands.bindings[binding] = zeros;
      for (size_t i = 0; i < site.sources.size(); ++i) {
        if (site.sources[i] && site.sources[i]->binding == binding) operands.sources[i] = zeros;
      }
    }
    run_and_copy(2 * bytes);
  }
  call.engine();
  recording.barrier();
  gpu_.copy(recording.commands, call.operands.result, copies->buffer.whole().part(0, bytes));
  recording.barrier();
  recording.when_done([conclude, &slot = *copies, bytes, has_addends, row = site.row,
                       precision = std::max(site.errs_as, substitute.precision)](std::span<const double> /*times*/) {
    const Buffer& read = slot.buffer;
    slot.is_free = true;
    conclude(compare_results(read.view<float>(0, bytes), read.view<float>(bytes, bytes),
                             read.view<float>(has_addends ? 2 * bytes : 0, bytes), row, precision));
  });
}

void Substituter::prepare(Substitute& substitute) {
  // Plans were timed without bounds checks, and were verified not to need them.
  constexpr auto off = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
  static constexpr VkPipelineRobustnessCreateInfoEXT unchecked{
      VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
      nullptr,
      off,
      off,
      VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT,
      VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT_EXT};
  while (substitute.pipelines.size() < substitute.passes.size()) {
    const bool is_rationed = settings_.job == Job::Race && !substitute.constants.empty();
    if (is_rationed && building_.count() > settings_.building_seconds)
      throw CallFailed("no time is left to compile further constants");
    const auto start = std::chrono::steady_clock::now();
    gpu_.launcher.pipeline_chain = gpu_.chooses_robustness && !substitute.keeps_robustness ? &unchecked : nullptr;
    const vkbench_pipeline* pipeline = nullptr;
    check(vkbench_find_pipeline(&gpu_.launcher, &substitute.passes[substitute.pipelines.size()], &pipeline),
          "a pipeline");
    substitute.pipelines.push_back(pipeline);
    if (is_rationed) building_ += std::chrono::steady_clock::now() - start;
  }
}

// All that can fail comes before the first command. The engine's own barrier follows the last pass.
void Substituter::run(Recording& recording, const Site& site, const Substitute& substitute, const Operands& operands,
                      bool may_share) {
  std::array<uint64_t, VKBENCH_MAX_SCRATCH + 1> starts;  // NOLINT(*-member-init): those in use are set.
  starts[0] = 0;
  for (size_t i = 0; i < substitute.scratch_bytes.size(); ++i)
    starts[i + 1] = starts[i] + std::max<uint64_t>(256, (substitute.scratch_bytes[i] + 255) / 256 * 256);
  const uint64_t total = starts[substitute.scratch_bytes.size()];
  const Range result = operands.result.part(0, site.result_bytes);
  if (!substitute.constants.empty()) recording.release_barrier();
  recording.release_barrier_for(result, true);
  std::array<Range, VKBENCH_MAX_SOURCES> sources;
  for (size_t i = 0; i < substitute.source_bytes.size(); ++i) {
    if (substitute.source_bytes[i] > 0) sources[i] = operands.sources[i].part(0, substitute.source_bytes[i]);
  }
  for (const Range& source : sources) recording.release_barrier_for(source, false);
  const Range* prepared = may_share ? recording.preparations.find(substitute.preparation, sources) : nullptr;
  const size_t first_pass = prepared ? substitute.passes.size() - 1 : 0;
  const Range scratch = prepared    ? retake_scratch(recording, *prepared)
                        : total > 0 ? take_scratch(scratch_, recording, total)
                                    : Range{};
  const auto range_of = [&](const vkbench_binding& binding) {
    const uint32_t index = binding.index;
    if (binding.kind == VKBENCH_SCRATCH) return scratch.part(starts[index], starts[index + 1] - starts[index]);
    if (binding.kind == kEngineBinding) return index == site.result.binding ? result : operands.bindings[index];
    return binding.kind == VKBENCH_SOURCE && index < sources.size() && sources[index].size > 0 ? sources[index]
                                                                                               : result;
  };
  if (!sets_ || !sets_->is_usable()) sets_ = std::make_shared<DescriptorSets>(gpu_);
  if (recording.sets != sets_) recording.keep(recording.sets = sets_);
  std::array<VkDescriptorSet, VKBENCH_MAX_PASSES> sets;  // NOLINT(*-member-init): likewise.
  for (size_t i = first_pass; i < substitute.passes.size(); ++i) {
    std::array<VkDescriptorBufferInfo, VKBENCH_MAX_BINDINGS> buffers;  // NOLINT(*-member-init): those in use are set.
    for (uint32_t j = 0; j < substitute.passes[i].binding_count; ++j) {
      const Range range = range_of(substitute.passes[i].bindings[j]);
      buffers[j] = {range.buffer, range.offset, range.size};
    }
    sets[i] = sets_->find(*substitute.pipelines[i], buffers.data());
  }
  recording.disturb();
  for (size_t i = first_pass; i < substitute.passes.size(); ++i) {
    if (i > first_pass) vkbench_compute_barrier(&gpu_.launcher.vk, recording.commands);
    vkbench_dispatch(&gpu_.launcher.vk, recording.commands, substitute.pipelines[i], sets[i], substitute.passes[i].push,
                     substitute.passes[i].groups);
  }
  if (prepared) summary_.count_shared();
  if (!prepared && total > 0) recording.preparations.note(substitute.preparation, sources, scratch);
  // The engine counts these as read before its last barrier.
  for (size_t i = 0; i < std::min(operands.sources.size(), substitute.source_bytes.size()); ++i) {
    if (substitute.source_bytes[i] > 0 &&
        (site.in_parts || site.sources[i]->binding == Site::kOfLead ||
         (site.reads_conversion && site.sources[i]->binding == site.rule->may_be_converted)))
      recording.pool->borrowed.push_back(sources[i]);
  }
}

void Substituter::count(Site& site, const std::string& kernel, std::string_view reason) {
  Offer& offer = *site.offer;
  const std::string_view outcome = kernel.empty() ? reason : kernel;
  if (!offer.calls || offer.outcome != outcome) {
    offer.calls = &summary_.calls(site.shader->name, site.case_text, kernel, std::string(reason));
    offer.outcome = outcome;
  }
  ++*offer.calls;
}

void Substituter::report(bool is_last) {
  if (!settings_.summary.empty()) summary_.add_to_file(settings_.summary, gpu_.replicas.reuses());
  if (settings_.job == Job::Serve) {
    if (is_last && offers_ && !summary_.why_nothing().empty()) say("nothing was replaced: " + summary_.why_nothing());
    return;
  }
  Json heats = Json::array();
  for (const auto& [key, heat] : offers_.value().heats()) {
    const std::vector<Contest::Entrant>& entrants = heat->contest.entrants();
    Json listed = Json::array();
    for (size_t i = 1; i < entrants.size(); ++i) {
      listed.push_back({{"label", entrants[i].label},
                        {"constants", heat->constants[i - 1]},
                        {"passed", entrants[i].passed},
                        {"failure", entrants[i].failure},
                        {"median_us", entrants[i].median_us()},
                        {"samples", entrants[i].times_us.size()},
                        {"margin", entrants[i].margin}});
    }
    heats.push_back({{"name", heat->shader},
                     {"digest", heat->digest},
                     {"case", heat->case_text},
                     {"precision", name_of(heat->precision)},
                     {"engine_us", entrants[0].median_us()},
                     {"entrants", std::move(listed)}});
  }
  write_report(report_path_, gpu_.described(), {{"heats", std::move(heats)}});
}

}  // namespace vkb::layer
