#pragma once

#include "layer/settings.h"
#include "layer/work.h"

namespace vkb::layer {

// Saves one dispatch: its SPIR-V, and each buffer before and after it.
class Capturer final : public Work {
 public:
  Capturer(const Settings& settings, const Gpu& gpu)
      : settings_(settings), gpu_(gpu), path_(new_report_path(settings.folder)) {}

  void dispatch(Recording& recording, const std::shared_ptr<Site>& site, const std::function<void()>& engine) override;
  void report(bool is_last) override;

 private:
  void save(const Dispatch& dispatch, const Buffer& copies) const;

  const Settings& settings_;
  const Gpu& gpu_;
  std::string path_;
  std::unordered_set<std::string> names_;
  uint64_t matches_ = 0;
  std::string problem_;
  std::weak_ptr<Buffer> pending_;
  bool is_saved_ = false;
};

}  // namespace vkb::layer
