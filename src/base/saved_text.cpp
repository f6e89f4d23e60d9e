
#include <utf8.h>

#include "base/error.h"
#include "base/files.h"

namespace vkb {
namespace {

std::string from_utf16(std::string_view bytes, std::string_view name) {
  const size_t high = bytes.starts_with('\xFF') ? 1 : 0;
  std::u16string units;
  for (size_t i = 2; i + 1 < bytes.size(); i += 2) {
    units +=
        static_cast<char16_t>(static_cast<uint8_t>(bytes[i + high]) << 8 | static_cast<uint8_t>(bytes[i + 1 - high]));
  }
  if (bytes.size() % 2 != 0) throw input_error("{}: the UTF-16 text ends in half a character", name);
  try {
    std::string text;
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
    return text;
  } catch (const utf8::exception&) {
    throw input_error("{}: the text is marked as UTF-16, but is not valid UTF-16", name);
  }
}

}  // namespace

std::string decode_saved_text(std::string_view bytes, std::string_view name) {
  const bool utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::string text = utf16 ? from_utf16(bytes, name)
                           : std::string(bytes.substr(utf8::starts_with_bom(bytes.begin(), bytes.end()) ? 3 : 0));
  size_t length = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[length++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(length);
  return text;
}

std::string read_saved_text(const std::filesystem::path& path) {
  return decode_saved_text(read_file(path), path.string());
}

}  // namespace vkb
