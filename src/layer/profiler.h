#pragma once

#include "layer/settings.h"
#include "layer/work.h"

namespace vkb::layer {

struct ProfileRow {
  std::string name;
  std::string case_text;
  Precision precision = Precision::F32;
  const ShaderRule* rule = nullptr;
  std::array<uint32_t, 3> groups{};
  size_t index = 0;
  uint64_t calls = 0;
  std::vector<double> latest_us = {};  // A ring.
  std::string fused_case = {};
};

// Times every dispatch.
class Profiler final : public Work {
 public:
  Profiler(const Settings& settings, const Gpu& gpu)
      : settings_(settings), gpu_(gpu), path_(new_report_path(settings.folder)) {}

  void dispatch(Recording& recording, const std::shared_ptr<Site>& site, const std::function<void()>& engine) override;
  void report(bool is_last) override;

 private:
  ProfileRow& row_for(const Site& site, const Dispatch& dispatch);

  const Settings& settings_;
  const Gpu& gpu_;
  std::string path_;
  std::map<std::string, ProfileRow> rows_;
  uint64_t untimed_ = 0;
  std::string trace_;  // Not yet written.
  uint64_t traced_ = 0;
};

}  // namespace vkb::layer
