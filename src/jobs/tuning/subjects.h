#pragma once

#include "plan/variants.h"
#include "store/history.h"

// What `bench` times for each case.
namespace vkb {

struct Subject {
  Case shape;
  Precision precision = Precision::F32;  // Of the series. The variant's own may be stricter.
  // Its outcome is not ok if it is not to be run, and it has no kernel if the case never had a winner.
  Measured variant;
};

// Where a stored kernel's manifest is, if it is still where a command last read it.
std::optional<std::filesystem::path> present_folder(const Kernel& stored, Database& database);

// A stored kernel as if the user had named it, if its files hold just that version; else itself.
KernelPtr as_on_disk(const KernelPtr& stored, Database& database);

class Subjects {
 public:
  // Of the database's selected device.
  Subjects(Database& database, const DeviceInfo& device, CacheMode cache, std::optional<Precision> precision);

  // Every case that was ever tuned, so that one whose winner has fallen is not forgotten.
  std::vector<Case> tuned_cases(const std::function<void(const std::string&)>& note) const;

  // One for each tuned class. The parameters are the stored ones, and the source is today's wherever that can be found:
  // a gate must see an edited shader. A named kernel that lost to another is timed with its own best
  // parameters.
  std::vector<Subject> winners(const Case& shape, const std::vector<KernelPtr>& named);
  // Of the one kernel that takes the case, since a case has one series. Nothing if none is for its op.
  std::optional<Subject> defaults(const Case& shape, const std::vector<KernelPtr>& kernels, const Overrides& overrides);

 private:
  Measured configured(const Case& shape, const KernelPtr& kernel, const Overrides& overrides,
                      std::optional<Precision> precision);
  Measured renewed(const Case& shape, const Measured& stored, Precision precision, std::vector<KernelPtr> current);

  Database& database_;
  const DeviceInfo& device_;
  CacheMode cache_;
  std::optional<Precision> precision_;
  Snapshot tuned_;
};

}  // namespace vkb
