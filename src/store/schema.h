#pragma once

#include "store/sqlite.h"

namespace vkb {

size_t schema_version();

// 0 for an empty file. Refuses one that is foreign or newer.
size_t stored_version(sql::Connection& connection);

// Brings the database to the last version in one transaction. Refuses one that is foreign or newer, untouched.
void migrate(sql::Connection& connection);

// By its first bytes, without opening it as a database.
bool is_sqlite_file(const std::filesystem::path& path);
bool is_table_file(const std::filesystem::path& path);

}  // namespace vkb
