#pragma once

#include <span>

#include "store/sqlite.h"

namespace vkb {

// Step i takes a database from version i to i + 1; an empty file has version 0. A released step never changes.
std::span<const char* const> schema_steps();

// 0 for an empty file. Refuses one that is foreign or newer.
size_t stored_version(sql::Connection& connection);

// Brings the database to the last version in one transaction. Refuses one that is foreign or newer, untouched.
void migrate(sql::Connection& connection, std::span<const char* const> steps = schema_steps());

// By its first bytes, without opening it as a database.
bool is_sqlite_file(const std::filesystem::path& path);
bool is_table_file(const std::filesystem::path& path);

}  // namespace vkb
