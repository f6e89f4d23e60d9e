#include "ops/case.h"

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

constexpr size_t kMaxCases = 10'000;
constexpr int64_t kLargestBound = int64_t{1} << 31;

void add_range(std::string_view range, std::vector<std::string>& values) {
  const size_t dots = range.find("..");
  const size_t sign = range.find_first_of("*+", dots);
  const bool multiplies = sign != std::string_view::npos && range[sign] == '*';
  const auto first = parse_integer(trim(range.substr(0, dots)));
  const auto last = parse_integer(trim(range.substr(0, sign).substr(dots + 2)));
  const auto step = sign == std::string_view::npos ? 1 : parse_integer(trim(range.substr(sign + 1)));
  const int64_t least = multiplies ? 1 : 0;
  if (!first || !last || !step || *first < least || *last < *first || *last > kLargestBound || *step <= least ||
      *step > kLargestBound) {
    throw input_error("'{}' is not a rising range; write 1..8, 0..100+10 or 64..4096*2", range);
  }
  for (int64_t value = *first; value <= *last && values.size() <= kMaxCases;
       value = multiplies ? value * *step : value + *step) {
    values.push_back(std::to_string(value));
  }
}

}  // namespace

std::vector<std::string> expand_ranges(std::string_view text) {
  std::vector<std::string> cases{""};
  for (std::string_view rest = text; !rest.empty();) {
    std::vector<std::string> values;
    size_t length = std::min(rest.find('{'), rest.size());
    if (length > 0) {
      values.emplace_back(rest.substr(0, length));
    } else {
      length = rest.find('}') + 1;
      if (length == 0) throw input_error("a '{{' in the case '{}' is not closed", text);
      for (const std::string& item : split_outside_brackets(rest.substr(1, length - 2), ',')) {
        item.find("..") == std::string::npos ? values.push_back(item) : add_range(item, values);
      }
    }
    if (cases.size() * values.size() > kMaxCases)
      throw input_error("'{}' stands for more than {} cases", text, kMaxCases);
    std::vector<std::string> longer;
    for (const std::string& start : cases) {
      for (const std::string& value : values) longer.push_back(start + value);
    }
    cases = std::move(longer);
    rest.remove_prefix(length);
  }
  return cases;
}

}  // namespace vkb
