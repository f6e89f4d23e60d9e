#pragma once

#include "ops/own_op.h"
#include "plan/manifest_table.h"
#include "plan/sources.h"

namespace vkb {

// Reads the table that defines an op. `key` is the file that holds it; the files that it names join `sources`.
OpDefinition read_op_definition(const toml::node& node, const std::string& key, Sources& sources,
                                const FileReader& read);

// A word that names a file beside `key` joins the sources: when it changes, the results are stale.
UserCommand read_command(const toml::node& words, const std::string& key, Sources& sources, const FileReader& read);

}  // namespace vkb
