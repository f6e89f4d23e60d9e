#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "base/error.h"

namespace vkb::test {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;
using testing::UnorderedElementsAre;

// The message of the Error that `action` must throw, with that exit code.
inline std::string refusal(const std::function<void()>& action, ExitCode code = ExitCode::BadInput) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was refused";
  return "";
}

// One row of a table of bad inputs.
struct BadInput {
  std::string text;
  std::string complaint;
};

}  // namespace vkb::test
