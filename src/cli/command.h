#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace CLI {
class App;
}

namespace vkb {

// Declares a command's options. It keeps CLI11's heavy header in one file.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void toggle(const std::string& name, bool& target, const std::string& help);
  // A name without dashes is a positional argument. `hint` stands for the value in the help.
  void text(const std::string& name, const std::string& hint, std::string& target, const std::string& help,
            bool required = false);
  void texts(const std::string& name, const std::string& hint, std::vector<std::string>& target,
             const std::string& help);
  void number(const std::string& name, std::optional<size_t>& target, int64_t least, int64_t most,
              const std::string& help);

  // All that follows `--`, of which there must be something.
  void program(std::vector<std::string>& target);
  // Null for a command that runs none.
  std::vector<std::string>* program() const { return program_; }
  // Called before the command, in the order of their declaration.
  void when_parsed(std::function<void()> step) { steps_.push_back(std::move(step)); }
  const std::vector<std::function<void()>>& steps() const { return steps_; }

 private:
  CLI::App& app_;
  std::vector<std::string>* program_ = nullptr;
  std::vector<std::function<void()>> steps_;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  // Declares the options, and returns what to do once they are parsed.
  std::function<std::function<ExitCode()>(Flags&)> declare;
};

// In the order of the help.
std::vector<Command> all_commands();

// Parses the arguments and runs the command that they name.
ExitCode run_command_line(const std::vector<std::string>& arguments, std::string_view commit);

}  // namespace vkb
