#pragma once

#include "tune/advice.h"

namespace vkb {

// A Markdown section: "keep the default", or the constants to change and the shapes where each change holds.
std::string advice_text(const Advice& advice);

}  // namespace vkb
