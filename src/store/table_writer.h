#pragma once

#include <functional>
#include <string>

#include "lookup/contents.h"

namespace vkb {

// What the table says in plain columns, for people; the library reads none of it.
struct TableLine {
  std::string audience;
  std::string case_text;
  std::string precision;
  std::string range;
  std::string kernel;
  std::string config;
  double median_us = 0;
  double nmse = 0;
  std::string verified;
  double worst_slowdown = 1;
};

// The bytes of a tuning table's file: the same for the same contents and the same SQLite.
std::string table_file_bytes(const lookup::Contents& contents, const std::vector<TableLine>& lines);

}  // namespace vkb
