#pragma once

#include "ops/op.h"
#include "output/dashboard/findings.h"

namespace vkb {

// The data that page/data.js reads. The page parses the index when it opens, and a block only to show it.
class PageData {
 public:
  // What is added after it is about this device. `runs` are those of its history.
  void begin_device(const SurveyedDevice& device, const std::vector<RunPtr>& runs);
  void add(const SurveyedWinner& winner, const std::string& verified);
  void add(const Trend& trend);
  void add(const EngineVisit& visit);
  void add(const std::string& case_text, const std::vector<SurveyedVariant>& variants);
  // About any device that was begun.
  void add(const Finding& finding);

  size_t cases() const { return cases_.size(); }
  // The index, then the blocks. Each is JSON.
  std::string index(const std::string& title, double threshold) const;
  const std::vector<std::string>& blocks() const { return blocks_; }

 private:
  struct KnownCase {
    size_t index = 0;
    std::optional<Case> shape = {};  // If this build knows its op and cost.
  };
  const KnownCase& known_case(const std::string& text);
  size_t add_block(std::string json);

  SurveyedDevice device_;
  std::map<const HistoryRun*, size_t> runs_;
  std::map<std::string, size_t> devices_;
  std::map<std::string, KnownCase> cases_;
  std::map<std::string, std::vector<std::string>> lists_{{"devices", {}},  {"cases", {}},    {"winners", {}},
                                                         {"trends", {}},   {"searches", {}}, {"failures", {}},
                                                         {"findings", {}}, {"engines", {}}};
  std::vector<std::string> blocks_;
};

}  // namespace vkb
