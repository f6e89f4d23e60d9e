#include "base/outcome.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

constexpr std::array kStatusNames{"ok", "wrong", "skipped", "compile_error", "timeout", "crashed"};
constexpr std::array kPrecisionNames{"f32", "f16", "i8"};
constexpr std::array kCacheModeNames{"warm", "cold"};

template <class Enum>
Enum parse_enum(std::string_view kind, std::string_view name, std::span<const char* const> names) {
  const auto found = std::find(names.begin(), names.end(), lower(name));
  if (found == names.end()) throw input_error("{}", unknown_name(kind, name, {names.begin(), names.end()}));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string name_of(Status status) { return kStatusNames.at(static_cast<size_t>(status)); }
std::string name_of(Precision precision) { return kPrecisionNames.at(static_cast<size_t>(precision)); }
std::string name_of(CacheMode mode) { return kCacheModeNames.at(static_cast<size_t>(mode)); }

Status parse_status(std::string_view name) { return parse_enum<Status>("status", name, kStatusNames); }
Precision parse_precision(std::string_view name) { return parse_enum<Precision>("precision", name, kPrecisionNames); }
CacheMode parse_cache_mode(std::string_view name) { return parse_enum<CacheMode>("cache mode", name, kCacheModeNames); }

Value parse_setting(std::string_view text) {
  constexpr size_t longest = 64;
  if (const auto number = parse_integer(text)) return *number;
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_.+-").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (text.empty() || text.size() > longest || !std::ranges::all_of(text, is_plain))
    throw input_error("'{:.80}' is no whole number, and no word of up to {} letters, digits and _ . + -", text,
                      longest);
  return std::string(text);
}

std::string to_text(const Config& config) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : config) settings.push_back(fmt::format("{}={}", name, to_text(value)));
  return join(settings, " ");
}

}  // namespace vkb
