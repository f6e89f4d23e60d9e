#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace vkb {

enum class ExitCode { Done = 0, CheckFailed = 1, BadInput = 2, Environment = 3 };

// A failure that ends a command. A variant that fails is not one: it is an Outcome.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

template <class... Args>
Error input_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ExitCode::BadInput, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error environment_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ExitCode::Environment, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error check_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ExitCode::CheckFailed, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace vkb
