#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/outcome.h"
#include "ops/case.h"

namespace vkb {

// How much a workload uses something.
struct Usage {
  // One call, with or without a time.
  static Usage once(std::string_view file, size_t line, std::optional<double> time_us = {});
  void add(const Usage& other);

  std::string file = {};  // Where it first stands.
  size_t line = 0;        // 0 in a file without lines.
  int64_t count = 0;
  int64_t timed_count = 0;  // The calls that `time_us` is the sum of.
  double time_us = 0;
};

// Work that vkbench can do.
struct Wanted {
  Case shape;
  std::optional<Precision> precision = {};  // Nothing where the file does not say.
  std::string assumption = {};              // What had to be supplied or changed to get the case.
};

// Work that it cannot, or was told not to.
struct Gap {
  enum class Kind { Op, Type, Layout, NoShape, TooLarge, NotSelected };

  std::string op;
  Kind kind;
  std::string reason;
};
std::string name_of(Gap::Kind kind);

using Reading = std::variant<Wanted, Gap>;

// The cases of a command. All that was read stays here: as a use of a case, or as left out.
class Workload {
 public:
  struct Source {
    std::string file;
    std::string format;
    std::string device = {};  // On which its times were taken, if it says.
    bool timed = false;
  };
  struct Use {
    std::optional<Precision> precision;
    Usage usage;
  };
  struct Item {
    // The class that all its uses ask for, if there is one.
    std::optional<Precision> precision() const;
    Usage usage() const;

    Case shape;
    std::vector<Use> uses = {};  // One for each class.
    bool named = false;          // By an option, and so never left out.
  };
  struct LeftOut {
    Gap gap;
    Usage usage;
  };

  void add_source(Source source) { sources_.push_back(std::move(source)); }
  void add(const Reading& reading, const Usage& usage);
  void add_named(const Case& shape) { item_of(shape).named = true; }
  void note(const std::string& text);
  // Leaves out each case, unless it is named, for which `objection` gives a gap.
  void leave_out(const std::function<std::optional<Gap>(const Case&)>& objection);
  // Drops the other cases without a word, since another shard has them.
  void keep_only(const std::vector<Case>& kept);
  // The longest time first, so that an interrupted run has done what matters most.
  void sort_by_time();

  const std::vector<Source>& sources() const { return sources_; }
  const std::vector<Item>& items() const { return items_; }
  const std::vector<LeftOut>& left_out() const { return left_out_; }
  const std::vector<std::string>& notes() const { return notes_; }
  bool has_format(std::string_view format) const;
  std::vector<Case> cases() const;
  // Of everything, left out or not.
  Usage total() const;
  // Each item's claim on the search. The mean is 1; they follow the times, and none is under a quarter.
  std::vector<double> weights() const;

 private:
  Item& item_of(const Case& shape);
  void index_items();

  std::vector<Source> sources_;
  std::vector<Item> items_;
  std::vector<LeftOut> left_out_;
  std::vector<std::string> notes_;
  std::map<std::string, size_t> item_index_;
  std::map<std::tuple<std::string, Gap::Kind, std::string>, size_t> gap_index_;
};

}  // namespace vkb
