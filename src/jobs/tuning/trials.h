#pragma once

#include "jobs/tuning/workbench.h"
#include "ops/op.h"
#include "search/field.h"

// Verification beyond screening's single check.
namespace vkb {

// A failure, at the shape where it showed.
using ShapeFailure = std::pair<Case, Measured>;

// The kinds of input, by name, that a check leaves out.
using Exemptions = std::set<std::string>;

// The one check that a variant passes before it wins, is timed by `bench` or is called right by `verify`: every kind of
// input from every start, the op's neighbouring shapes, and an instrumented run. It folds the results into the outcomes
// of the candidates that are still ok, and returns the failures at other shapes. A shape that a kernel's constraints
// refuse is no failure. The ordinary inputs of `seed` stay loaded.
std::vector<ShapeFailure> check_fully(Workbench& bench, const Case& shape, uint64_t seed,
                                      std::vector<Candidate>& candidates, const Exemptions& exemptions = {});

// The hard kinds of input on which a variant fails.
Exemptions failed_kinds(Workbench& bench, const Case& shape, uint64_t seed, const Candidate& candidate);

struct ProbeVerdict {
  Outcome outcome;
  // A plain run on ordinary inputs failed, so the kernel may just not be for this shape. Any other failure is of a kind
  // that could be hiding at every shape.
  bool blames_shape = false;
};

// The check of a variant that has passed in full, at one more shape.
ProbeVerdict check_at_probe(Workbench& bench, const Neighbour& probe, uint64_t seed, const Candidate& candidate);

// What `verify` checks: every variant of the field, or with a budget each kernel's default and a random draw of the
// rest. Pruned ones are included.
std::vector<Measured> verify_field(Workbench& bench, const Field& field, const Question& question,
                                   std::optional<Precision> precision, std::optional<size_t> budget);

// The defaults, then a random draw; without a budget, all.
std::vector<Measured> sample_field(const Field& field, const Question& question, std::optional<Precision> precision,
                                   std::optional<size_t> budget);

}  // namespace vkb
