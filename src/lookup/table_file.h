#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "lookup/ready_recipe.h"
#include "lookup/stored_family.h"

struct sqlite3;
struct sqlite3_stmt;

namespace vkb::lookup {

// An open tuning table. Every Fault that it throws names the file.
class TableFile {
 public:
  explicit TableFile(std::string path);

  int64_t version() const { return version_; }
  // Those whose audience is `wanted`, in the file's order.
  std::vector<StoredSection> sections(const std::function<bool(const Audience&)>& wanted);
  // Read at its first use, and from then on without a lock. The device must be the same at every call.
  const ReadyRecipe& recipe(uint32_t index, const vkbench_device& device) {
    const ReadyRecipe* ready = index < ready_.size() ? ready_[index].load(std::memory_order_acquire) : nullptr;
    return ready ? *ready : read_recipe(index, device);
  }
  // Puts the path before a Fault of `action`.
  void naming_file(const std::function<void()>& action) const;

 private:
  void check_format();
  // Calls `read` on the one row of a query, which gets `id` as its parameter if it has one.
  void read_row(const char* query, int64_t id, const std::function<void(sqlite3_stmt*)>& read);
  int64_t integer(const char* query);
  template <class Record>
  Record record(const char* query, int64_t id);
  const ReadyRecipe& read_recipe(uint32_t index, const vkbench_device& device);

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  int64_t version_ = 0;
  int64_t digest_ = 0;
  int64_t section_count_ = 0;
  std::vector<std::atomic<const ReadyRecipe*>> ready_;
  std::mutex reading_;  // Guards the database and what follows.
  std::vector<std::unique_ptr<ReadyRecipe>> recipes_;
  std::map<uint32_t, Module> modules_;
};

}  // namespace vkb::lookup
