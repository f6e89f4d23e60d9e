#pragma once

#include "base/device_info.h"
#include "plan/bounds_checks.h"
#include "plan/shared_touches.h"

namespace vkb::spirv {

// A reported race is an address in the SharedLayout, shifted left by kClashBits, and one of these.
enum class Clash : uint32_t { ReadAndAtomic = 1, WriteAndOther, WriteAndWrite };
inline constexpr uint32_t kClashBits = 2;

// Finds races on shared memory in a sample of the workgroups, in whatever order their invocations run.
class RaceChecks {
 public:
  RaceChecks(Editor& editor, const CheckBuffer& buffer, const Flow& flow, const SharedLayout& shared,
             const std::vector<Access>& accesses, const DeviceInfo& device);

  // At barriers and loops. It comes first, since an access may open the block after a loop.
  void mark_flow();
  // Takes the position of the access in `accesses`.
  void track(size_t index, const Address& address);
  // What an invocation does first, and last.
  void begin(Code& code, uint32_t first_shadow_word);
  void report(Code& code);

  uint64_t shadow_words() const;
  // Whether any variable is used atomically.
  bool has_atomics() const;

 private:
  // A stretch of the SharedLayout whose cells have one size.
  struct Region {
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t cell_bytes = 0;
    bool is_written = false;
    bool has_atomics = false;
    uint64_t first_word = 0;
  };
  // What a function that tracks an access is made for.
  struct Shape {
    Id region = 0;
    Use use = Use::Read;
    uint64_t cells = 0;  // Of one line.
    uint32_t matrix_lines = 0;

    auto operator<=>(const Shape&) const = default;
  };
  // Who an invocation is and how far it has come, among subgroups or within one.
  struct Stamp {
    Id value = 0;
    uint32_t id_bits = 0;
  };

  void divide_into_regions();
  Id region_of(const Pointer& pointer) const { return is_one_region_ ? 0 : pointer.root; }
  uint64_t words_per_cell(const Region& region) const;
  Id tracker(const Shape& shape);
  void track_cells(Code& code, const Shape& shape, Id byte, Id line_pitch);
  std::vector<Stamp> stamps(Code& code, bool of_matrix);
  void visit_cell(Code& code, const Shape& shape, const std::vector<Stamp>& stamps, Id cell, Id byte);
  void mark_barrier(size_t position);
  bool is_subgroup_barrier(const Instruction& instruction) const;

  Editor& editor_;
  const Module& module_;
  const CheckBuffer& buffer_;
  const Flow& flow_;
  const SharedLayout& shared_;
  const std::vector<Access>& accesses_;
  std::vector<std::vector<Touch>> touches_;
  bool by_subgroups_ = false;
  bool is_one_region_ = false;
  std::map<Id, Region> regions_;
  uint64_t workgroup_words_ = 0;
  std::map<Shape, Id> trackers_;

  // Variables of each invocation.
  Id shadow_ = 0;     // Its workgroup's first word.
  Id allowance_ = 0;  // What the budget is renewed to: nothing outside the sample.
  Id budget_ = 0;
  Id phase_ = 0;           // One more than the workgroup barriers that it has passed.
  Id subgroup_phase_ = 0;  // The subgroup barriers since the last of those.
  Id race_ = 0;
};

}  // namespace vkb::spirv
