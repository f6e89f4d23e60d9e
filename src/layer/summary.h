#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace vkb::layer {

// What became of the dispatches, for `exec --summary`.
class Summary {
 public:
  // It stays where it is. `kernel` is empty, and `reason` says why, for the engine's own.
  uint64_t& calls(const std::string& name, const std::string& case_text, const std::string& kernel,
                  const std::string& reason);
  void count_shared() { ++unwritten_shared_; }
  // Adds the counts since the last time to those in the file, which other processes and devices share.
  void add_to_file(const std::string& path, uint64_t reuses);
  // Why nothing was replaced; empty if something was, or if nothing ran.
  std::string why_nothing() const;

 private:
  struct Key {
    std::string name, case_text, kernel, reason;
    auto operator<=>(const Key&) const = default;
  };
  struct Count {
    uint64_t calls = 0;
    uint64_t written = 0;
  };
  std::map<Key, Count> rows_;
  uint64_t written_reuses_ = 0;
  uint64_t unwritten_shared_ = 0;
};

}  // namespace vkb::layer
