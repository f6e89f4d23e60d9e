#pragma once

#include "base/outcome.h"
#include "layer/recording.h"
#include "layer/rules.h"

namespace vkb::layer {

struct Offer;
struct ProfileRow;

// All the dispatches of one shader with the same push constants, workgroups and sizes of buffers.
struct Site {
  struct Place {
    size_t binding = 0;
    uint64_t offset = 0;
  };

  // As a binding: the source is one of the lead's.
  static constexpr size_t kOfLead = SIZE_MAX;

  bool is_op() const { return !case_text.empty(); }

  Shader* shader = nullptr;
  const ShaderRule* rule = nullptr;  // Null where the dispatch is not understood.
  std::string problem;               // Why it is no op.

  std::string case_text;
  std::string family;
  Precision precision = Precision::F32;
  Precision errs_as = Precision::F32;  // How closely the engine's own result can be trusted.
  std::vector<std::optional<Place>> sources;
  std::vector<size_t> addends;  // Bindings.
  Place result;
  uint64_t row = 0;  // Floats of the result that are judged together.
  uint64_t result_bytes = 0;
  uint64_t converted_bytes = 0;  // That a conversion reads.
  bool in_parts = false;
  bool reads_conversion = false;
  std::string leading_keys;      // That it gives to a fused op. Empty if it leads none.
  uint64_t fed_bytes = 0;        // That a lead could give to it.
  std::string fused_case;        // With the lead that it follows, whose sources come after its own.
  std::unique_ptr<Scope> scope;  // Until the job has seen the site once.

  // For the job's own use.
  std::shared_ptr<Offer> offer;
  ProfileRow* profile = nullptr;
};

// Before the bound dispatch: a barrier, if it may write what a substitute reads unknown to the engine.
void order_after_substitutes(const Site& site, Recording& recording);
// After it: notes what it has converted or overwritten.
void follow_conversion(const Site& site, Recording& recording);
void follow_preparations(const Site& site, Recording& recording);

// Whether the bound dispatch reads what the recording's lead wrote, and a fused plan could read its sources
// instead.
bool can_fuse_with_lead(const Site& site, const Recording& recording);
// After it: notes that it leads, or that it has spoilt the lead. `was_first` says that it came first after a barrier.
void follow_lead(const std::shared_ptr<Site>& site, Recording& recording, bool was_first);

// The buffers of an op's sources, in the op's order, with what a conversion read in place of what it wrote.
void find_sources(const Site& site, const Recording& recording, std::vector<Range>& sources);

}  // namespace vkb::layer
