#pragma once

#include "core/error.h"
#include "core/json.h"
#include "store/sqlite.h"

namespace vkb {

template <class T>
T from_column(const sql::Row& row, const char* column) {
  try {
    return Json::parse(row.text(column)).get<T>();
  } catch (const Json::exception&) {
    throw input_error("the database is damaged: a value in its column '{}' cannot be read", column);
  }
}

}  // namespace vkb
