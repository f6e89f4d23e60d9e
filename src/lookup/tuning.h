#pragma once

#include <deque>

#include "lookup/case_slots.h"
#include "lookup/device.h"
#include "lookup/table_file.h"

namespace vkb::lookup {

// All that some tables hold for one device.
class Tuning {
 public:
  Tuning(const std::vector<std::string>& paths, const vkbench_device& device);

  // Writes the plan, or says why there is none. Throws a Fault for a bad case or a damaged table.
  std::optional<vkbench_refusal> find(const char* case_text, uint32_t flags, vkbench_plan& plan) const;

  // Whether anything was tuned on this very GPU, under any version of its driver.
  bool has_own_entries() const { return has_own_entries_; }
  // The earlier table's first.
  const std::vector<EngineConstants>& engine_constants() const { return constants_; }

 private:
  struct Shelf {
    vkbench_match match;  // Of its entries at their tuned shapes.
    uint32_t table;
    size_t reader;
    StoredFamily family;
  };
  // The tables may differ on the keys of an op, if it is a user's own.
  struct OpShelves {
    std::vector<CaseReader> readers;
    std::vector<Shelf> shelves;  // The best match first, then the earlier table.
  };
  struct KnownFailure {
    std::string case_text;
    bool under_this_driver;
  };
  struct Visit {
    const Tuning& tuning;
    TableFile& file;
    const CaseReader& reader;
  };

  void add(StoredFamily family, vkbench_match match, uint32_t table);
  static const vkbench_recipe* recipe_unless_failed(vkbench_query* query, uint32_t index, int at_tuned_shape);

  Device device_;
  mutable std::deque<TableFile> files_;
  std::vector<OpShelves> ops_;
  std::multimap<uint64_t, KnownFailure> failures_;  // By variant.
  std::vector<EngineConstants> constants_;
  bool has_own_entries_ = false;
};

}  // namespace vkb::lookup
