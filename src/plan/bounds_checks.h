#pragma once

#include "plan/check_buffer.h"
#include "plan/spirv_accesses.h"

namespace vkb::spirv {

// One check, with what it takes to explain its failure from the one value that it leaves.
struct Site {
  enum class Kind { Index, Bytes };

  Kind kind = Kind::Index;
  Use use = Use::Read;
  Pointer::Space space = Pointer::Space::Other;
  uint32_t binding = 0;
  std::string name = {};
  std::string function = {};  // Empty for the entry point.
  uint64_t limit = 0;         // An array's length, or a shared variable's bytes.
  // For Bytes: the access starts at value * stride + offset.
  uint64_t stride = 1;
  int64_t offset = 0;
};

// Where an access lands once it has been kept in bounds.
struct Address {
  Id byte = 0;        // In its buffer, or in the SharedLayout.
  Id line_pitch = 0;  // Of a matrix, in bytes.
  Id matrix_fits = 0;
};

// Checks without a branch: an invocation keeps its first failure to itself until it ends. An index that fails becomes
// zero, so that the access cannot bring down the device.
class BoundsChecks {
 public:
  BoundsChecks(Editor& editor, const CheckBuffer& buffer, const SharedLayout& shared);

  Address guard(const Access& access);
  // Once every access is guarded: what an invocation does first, and last.
  void begin(Code& code);
  void report(Code& code);

  // Site n, counted from 1, leaves the complement of its lowest value in word first_site_word() + n - 1.
  const std::vector<Site>& sites() const { return sites_; }
  uint32_t first_site_word() const { return CheckBuffer::kSizesWord + module_.program().binding_count; }

 private:
  // An access while it is rewritten.
  struct Rewrite {
    const Access& access;
    Code code;
    Words indices = {};
    Id byte = 0;
  };
  // What a caller leaves for the function that gets its pointer.
  struct Argument {
    Id byte = 0;
    Id binding = 0;
  };

  void check_indices(Rewrite& rewrite);
  void check_buffer_end(Rewrite& rewrite);
  Address check_matrix(Rewrite& rewrite);
  void note(Rewrite& rewrite, Id failed, Id value, Site site);
  void redirect(Rewrite& rewrite, Id failed);
  Id start_of(Code& code, const Pointer& pointer);
  Id end_of(Code& code, const Pointer& pointer);
  Id binding_of(Code& code, const Pointer& pointer);
  uint32_t binding_of(Id variable) const;
  const Argument& argument(Id parameter);

  Editor& editor_;
  const Module& module_;
  const CheckBuffer& buffer_;
  const SharedLayout& shared_;
  Id failed_site_;
  Id failed_value_;
  std::map<uint32_t, Id> sizes_;
  std::map<Id, Argument> arguments_;
  std::vector<Site> sites_;
};

}  // namespace vkb::spirv
