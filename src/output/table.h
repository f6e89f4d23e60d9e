#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vkb {

// A Markdown table or, in a terminal, plain columns that fit it. Cells stay text whatever they hold.
class Table {
 public:
  // A heading that starts with '>' is right-aligned. With '?' before all, a narrow terminal goes without its column,
  // the last such one first.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> cells);
  void drop_empty_columns();
  // For standard output.
  std::string text() const;
  std::string markdown() const;
  // Left-aligned cells wrap.
  std::string fitted(size_t width) const;
  // For a comment: the cells are markup already, and nothing is aligned. Rows past `most_bytes` are only counted.
  std::string markup(size_t most_bytes) const;

 private:
  struct Column {
    bool is_right = false;
    bool is_optional = false;
  };
  void drop(size_t column);
  // Each as wide as its cells, but for the widest left-aligned ones, which share what is left.
  std::vector<size_t> widths_within(size_t width, size_t narrowest) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

// Three significant digits, never in exponent form: 0.512, 3.43, 2595.
std::string short_number(double value);

}  // namespace vkb
