#pragma once

#include "kernel/variants.h"
#include "store/history.h"

// What `bench` times for each case.
namespace vkb {

struct Subject {
  Case shape;
  Precision precision = Precision::F32;  // Of the series. The variant's own may be stricter.
  // Its outcome is not ok if it is not to be run, and it has no kernel if the case never had a winner.
  Measured variant;
};

class Subjects {
 public:
  // Of the database's selected device. It loads the stored kernels, which case strings may need.
  Subjects(Database& database, const DeviceInfo& device, CacheMode cache, std::optional<Precision> precision);

  // Every case that was ever tuned, so that one whose winner has fallen is not forgotten.
  std::vector<Case> tuned_cases() const;

  // One for each tuned class. The parameters are the stored ones, and the source is today's if `current` has a kernel
  // of that name: a gate must see an edited shader.
  std::vector<Subject> winners(const Case& shape, const std::vector<KernelPtr>& current);
  Subject defaults(const Case& shape, const KernelPtr& kernel, const Overrides& overrides);

 private:
  Measured configured(const Case& shape, const KernelPtr& kernel, const Overrides& overrides,
                      std::optional<Precision> precision);
  Measured renewed(const Case& shape, const Measured& stored, Precision precision,
                   const std::vector<KernelPtr>& current);

  Database& database_;
  const DeviceInfo& device_;
  CacheMode cache_;
  std::optional<Precision> precision_;
  Snapshot tuned_;
};

}  // namespace vkb
