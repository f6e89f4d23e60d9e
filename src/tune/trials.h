#pragma once

#include "tune/field.h"
#include "tune/workbench.h"

// Verification beyond screening's single check.
namespace vkb {

// Checks the candidates that are still ok on each kind of input, the ordinary one last, and folds the results into
// their outcomes.
void check_on_all_inputs(Workbench& bench, const Case& shape, uint64_t seed, const CheckRequest& request,
                         std::vector<Candidate>& candidates);

// The same on the op's neighbouring shapes. A shape that a kernel's constraints refuse is no failure.
// Returns the failures with their shapes.
std::vector<std::pair<Case, Measured>> check_on_neighbours(Workbench& bench, const Case& shape, uint64_t seed,
                                                           std::vector<Candidate>& candidates);

// Every variant of the field, or with a budget each kernel's default and a random draw of the rest. Pruned ones
// included.
std::vector<Measured> verify_field(Workbench& bench, const Field& field, const Question& question,
                                   std::optional<Precision> precision, std::optional<size_t> budget);

}  // namespace vkb
