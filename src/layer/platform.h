#pragma once

#include <filesystem>
#include <string>

// All in the layer that differs between operating systems. It cannot use base/os.h, which needs libuv.
namespace vkb::layer {

// In UTF-8; empty if it is unset.
std::string variable(const char* name);
int process_number();
// The loader would unload the layer with each instance, and what it has counted with it.
void stay_loaded();

// Waits until no other process holds one for this file, which it creates if need be.
class FileTurn {
 public:
  explicit FileTurn(const std::filesystem::path& path);
  ~FileTurn();
  FileTurn(const FileTurn&) = delete;
  FileTurn& operator=(const FileTurn&) = delete;

  bool is_held() const { return is_held_; }

 private:
  int descriptor_ = -1;
  bool is_held_ = false;
};

}  // namespace vkb::layer
