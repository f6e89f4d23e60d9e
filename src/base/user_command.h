#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace vkb {

// A program that a manifest names.
struct UserCommand {
  std::vector<std::string> words;
  std::filesystem::path folder;              // Of its manifest, if that is on disk.
  std::map<std::string, std::string> files;  // The content of each word that is a file.
  bool on_disk = false;                      // Otherwise a database holds it.

  // A database may come from anyone, and opening it must not run their code. `what` is as in "the reference of X".
  void require_trust(const std::string& what) const;
  // With copies in `scratch` in place of the words that are files.
  std::vector<std::string> words_within(const std::filesystem::path& scratch) const;
};

// Throws an input error that says how it failed, with the end of what it printed.
void run_to_end(const std::vector<std::string>& words, const std::filesystem::path& folder, double timeout_seconds);

}  // namespace vkb
