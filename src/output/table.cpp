#include "output/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "base/os.h"
#include "base/text.h"
#include "ggml/lines.h"
#include "output/inert_text.h"

namespace vkb {
namespace {

constexpr size_t kGap = 2;
// A column that would be narrower is helped by leaving out an optional one, while there is any.
constexpr size_t kReadableWidth = 22;
constexpr size_t kNarrowestWidth = 8;

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }
size_t width_of(std::string_view cell) { return std::ranges::count_if(cell, starts_character); }

size_t total_width(const std::vector<size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), kGap * widths.size()) - kGap;
}

// Takes a line off the text, after a space or a comma where there is one.
std::string take_line(std::string_view& text, size_t width) {
  size_t end = 0;
  for (size_t taken = 0; end < text.size() && (taken < width || !starts_character(text[end])); ++end)
    taken += starts_character(text[end]) ? 1 : 0;
  if (end < text.size() && text[end] != ' ') end = std::min(text.find_last_of(" ,(", end - 1), end - 1) + 1;
  const std::string line(trim(text.substr(0, end)));
  text = trim(text.substr(end));
  return line;
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    const bool is_optional = heading.starts_with('?');
    if (is_optional) heading.erase(0, 1);
    columns_.push_back({heading.starts_with('>'), is_optional});
    if (columns_.back().is_right) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  rows_.push_back(std::move(cells));
}

void Table::drop(size_t column) {
  columns_.erase(columns_.begin() + static_cast<ptrdiff_t>(column));
  for (auto& row : rows_) row.erase(row.begin() + static_cast<ptrdiff_t>(column));
}

void Table::drop_empty_columns() {
  for (size_t column = columns_.size(); column-- > 0;) {
    if (std::all_of(rows_.begin() + 1, rows_.end(), [&](const auto& row) { return row[column].empty(); })) drop(column);
  }
}

std::vector<size_t> Table::widths_within(size_t width, size_t narrowest) const {
  std::vector<size_t> widths(columns_.size(), 1);
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const std::string_view word : words_of(rows_[0][i])) widths[i] = std::max(widths[i], width_of(word));
    for (const auto& row : std::span(rows_).subspan(1)) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (size_t most = width; most >= narrowest && total_width(widths) > width; --most) {
    for (size_t i = 0; i < columns_.size(); ++i)
      widths[i] = columns_[i].is_right ? widths[i] : std::min(widths[i], most);
  }
  // A heading takes one line where there is room.
  for (size_t i = 0; i < columns_.size(); ++i) {
    const size_t whole = std::max(widths[i], width_of(rows_[0][i]));
    if (total_width(widths) + whole - widths[i] <= width) widths[i] = whole;
  }
  return widths;
}

std::string Table::fitted(size_t width) const {
  if (columns_.empty()) return "";
  Table shown = *this;
  for (size_t column = columns_.size(); column-- > 0;) {
    if (columns_[column].is_optional && total_width(shown.widths_within(width, kReadableWidth)) > width)
      shown.drop(column);
  }
  const std::vector<size_t> widths = shown.widths_within(width, kNarrowestWidth);
  std::string text;
  for (std::vector<std::string>& row : shown.rows_) {
    std::ranges::transform(row, row.begin(), one_line);
    std::vector<std::string_view> rests(row.begin(), row.end());
    do {
      std::string line;
      for (size_t i = 0; i < widths.size(); ++i) {
        const std::string part = take_line(rests[i], widths[i]);
        const std::string padding(widths[i] - width_of(part), ' ');
        line.append(shown.columns_[i].is_right ? padding + part : part + padding).append(kGap, ' ');
      }
      text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
    } while (!std::ranges::all_of(rests, &std::string_view::empty));
    if (&row == &shown.rows_.front()) text.append(total_width(widths), '-').append("\n");
  }
  return text;
}

std::string Table::text() const {
  const auto width = terminal_width(stdout);
  return width ? fitted(*width) : markdown();
}

std::string Table::markup(size_t most_bytes) const {
  const auto line = [](const std::vector<std::string>& cells) { return "| " + join(cells, " | ") + " |\n"; };
  std::vector<std::string> rules;
  for (const Column& column : columns_) rules.emplace_back(column.is_right ? "---:" : "---");
  std::string text = line(rows_[0]) + line(rules);
  for (size_t i = 1; i < rows_.size(); ++i) {
    if (text.size() > most_bytes) return text + fmt::format("\nAnd {} more.\n", rows_.size() - i);
    text += line(rows_[i]);
  }
  return text;
}

std::string Table::markdown() const {
  std::vector<std::string> lines(rows_.size() + 1, "|");
  for (size_t column = 0; column < columns_.size(); ++column) {
    const bool right = columns_[column].is_right;
    size_t width = 3;
    for (const auto& row : rows_) width = std::max(width, width_of(markdown_text(row[column])));
    lines[1] += " " + std::string(width - 1, '-') + (right ? ": |" : "- |");
    for (size_t row = 0; row < rows_.size(); ++row) {
      const std::string cell = markdown_text(rows_[row][column]);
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
