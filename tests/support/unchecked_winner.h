#pragma once

#include "store/database.h"

namespace vkb::test {

// Stores a winner without checking it, as if its fault had not shown when it was tuned.
inline void store_unchecked_winner(Database& database, const Case& shape, const KernelPtr& kernel,
                                   const Config& config) {
  database.begin_run("run", {});
  const Measured winner{kernel, config, Precision::F32, {.samples_us = {1}}};
  database.record({shape}, Stage::Confirm, winner);
  database.record({shape}, Precision::F32, {winner, winner, std::nullopt, ""});
}

}  // namespace vkb::test
