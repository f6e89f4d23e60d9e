#pragma once

#include "store/database.h"
#include "tune/recorded_space.h"

namespace vkb {

// A case's screening results of one precision class, as spaces to replay. Of a kernel that changed, the last version.
Recording stored_spaces(Database& database, const Question& question, Precision precision);

}  // namespace vkb
