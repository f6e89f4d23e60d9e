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
  std::string text() const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

// Three significant digits, never in exponent form: 0.512, 3.43, 2595.
std::string short_number(double value);

}  // namespace vkb
