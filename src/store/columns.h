#pragma once

#include "base/error.h"
#include "base/json.h"
#include "store/sqlite.h"

namespace vkb {

// Of a measurement m: false for one that passed, of a variant that was found wrong.
inline constexpr const char* kIsNotRefuted =
    "(m.status = 'wrong' OR NOT EXISTS (SELECT 1 FROM found_wrong x WHERE "
    "(x.run_id, x.case_text, x.source_hash, x.config) = (m.run_id, m.case_text, m.source_hash, m.config)))";

template <class T>
T from_stored(const std::string& text, const char* column) {
  try {
    return Json::parse(text).get<T>();
  } catch (const Json::exception&) {
    throw input_error("the database is damaged: a value in its column '{}' cannot be read", column);
  }
}

template <class T>
T from_column(const sql::Row& row, const char* column) {
  return from_stored<T>(row.text(column), column);
}

}  // namespace vkb
