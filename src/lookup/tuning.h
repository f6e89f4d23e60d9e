#pragma once

#include <deque>

#include "lookup/shape_index.h"
#include "lookup/table_file.h"

namespace vkb::lookup {

// All that some tables hold for one device.
class Tuning {
 public:
  Tuning(const std::vector<std::string>& paths, Device device);

  // False if nothing fits. Throws a Fault for a bad case or a damaged table.
  bool find(const char* case_text, uint32_t flags, vkbench_plan& plan) const;

 private:
  struct Shelf {
    vkbench_match match;  // Of its entries at their tuned shapes.
    uint32_t table;
    size_t reader;
    ShapeIndex index;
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
  struct Request {
    const CaseReader& reader;
    const Slots& slots;
    uint32_t flags;
  };

  void add(StoredFamily family, vkbench_match match, uint32_t table);
  // Writes the plan of the best entry that costs less than `limit`, and returns its cost: its distance, and then the
  // strictness of its class.
  std::optional<int64_t> take_from(const Shelf& shelf, const Request& request, int64_t limit, vkbench_plan& plan) const;
  bool is_known_to_fail(const Recipe& recipe, vkbench_match match, bool at_tuned_shape, const Request& request) const;

  Device device_;
  mutable std::deque<TableFile> files_;
  std::vector<OpShelves> ops_;
  std::multimap<uint64_t, KnownFailure> failures_;  // By variant.
};

}  // namespace vkb::lookup
