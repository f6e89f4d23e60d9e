#include "output/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace vkb {
namespace {

std::string escaped(const std::string& cell) {
  std::string result;
  for (const char letter : cell) {
    if (std::string_view("|<*`\\").find(letter) != std::string_view::npos || (letter == '(' && result.ends_with(']')))
      result += '\\';
    result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return result;
}

size_t width_of(const std::string& cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    if (right_aligned_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(right_aligned_.size());
  rows_.push_back(std::move(cells));
}

void Table::drop_empty_columns() {
  for (auto column = std::ssize(right_aligned_); column-- > 0;) {
    if (!std::all_of(rows_.begin() + 1, rows_.end(), [&](const auto& row) { return row[column].empty(); })) continue;
    right_aligned_.erase(right_aligned_.begin() + column);
    for (auto& row : rows_) row.erase(row.begin() + column);
  }
}

std::string Table::markup(size_t most_bytes) const {
  const auto line = [](const std::vector<std::string>& cells) { return "| " + join(cells, " | ") + " |\n"; };
  std::vector<std::string> rules;
  for (const bool right : right_aligned_) rules.emplace_back(right ? "---:" : "---");
  std::string text = line(rows_[0]) + line(rules);
  for (size_t i = 1; i < rows_.size(); ++i) {
    if (text.size() > most_bytes) return text + fmt::format("\nAnd {} more.\n", rows_.size() - i);
    text += line(rows_[i]);
  }
  return text;
}

std::string Table::text() const {
  std::vector<std::string> lines(rows_.size() + 1, "|");
  for (size_t column = 0; column < right_aligned_.size(); ++column) {
    const bool right = right_aligned_[column];
    size_t width = 3;
    for (const auto& row : rows_) width = std::max(width, width_of(escaped(row[column])));
    lines[1] += " " + std::string(width - 1, '-') + (right ? ": |" : "- |");
    for (size_t row = 0; row < rows_.size(); ++row) {
      const std::string cell = escaped(rows_[row][column]);
      const std::string padding(width - width_of(cell), ' ');
      lines[row == 0 ? 0 : row + 1] += fmt::format(" {}{} |", right ? padding : cell, right ? cell : padding);
    }
  }
  std::string result;
  for (const std::string& line : lines) result += line + "\n";
  return result;
}

std::string short_number(double value) {
  return fmt::format("{:.{}f}", value, value < 1 ? 3 : value < 10 ? 2 : value < 100 ? 1 : 0);
}

}  // namespace vkb
