#pragma once

#include "base/error.h"
#include "base/json.h"
#include "store/sqlite.h"

namespace vkb {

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
