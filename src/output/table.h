#pragma once

#include <string>
#include <vector>

namespace vkb {

// A Markdown table that also lines up in a terminal. Cells stay text whatever they hold.
class Table {
 public:
  // A heading that starts with '>' is right-aligned.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> cells);
  void drop_empty_columns();
  std::string text() const;
  // For a comment: the cells are markup already, and nothing is aligned. Rows past `most_bytes` are only counted.
  std::string markup(size_t most_bytes) const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

// Three significant digits, never in exponent form: 0.512, 3.43, 2595.
std::string short_number(double value);

}  // namespace vkb
