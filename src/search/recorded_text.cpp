#include "search/recorded_space.h"

#include <zlib.h>

#include <limits>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

constexpr size_t kEntryDepth = 2;  // The document, and its collection of entries.
constexpr size_t kMaxDepth = 100;  // Printing a JSON value recurses.
// Each takes 16 bytes or more once parsed, however short it is in the file.
constexpr size_t kMaxValues = 40'000'000;

bool is_gzipped(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

}  // namespace

std::string gunzip_if_gzipped(std::string bytes, uint64_t max_bytes) {
  if (!is_gzipped(bytes)) return bytes;
  if (bytes.size() > std::numeric_limits<uInt>::max()) throw input_error("the gzip data is larger than 4 GiB");
  z_stream stream{};
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());

  std::string text;
  std::string block(1 << 16, '\0');
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = static_cast<uInt>(block.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    text.append(block, 0, block.size() - stream.avail_out);
    if (text.size() > max_bytes) {
      throw input_error("larger than the limit of {} once decompressed", format_bytes(static_cast<double>(max_bytes)));
    }
    if (status == Z_OK) continue;
    if (status == Z_BUF_ERROR) return text;
    if (status != Z_STREAM_END) throw input_error("damaged gzip data: {}", stream.msg ? stream.msg : zError(status));
    // Appending to a gzip file starts another stream.
    if (!is_gzipped(std::string_view(bytes).substr(bytes.size() - stream.avail_in))) return text;
    inflateReset(&stream);
  }
}

bool close_cut_off_json(std::string& text) {
  std::string closers;
  size_t complete_length = 0;
  std::string complete_closers;
  bool in_string = false;
  size_t commas = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (in_string) {
      if (letter == '\\') ++i;
      in_string = letter != '"';
    } else if (letter == '"') {
      in_string = true;
    } else if (letter == ',') {
      if (++commas >= kMaxValues) throw input_error("more than {} values", kMaxValues);
    } else if (letter == '{' || letter == '[') {
      closers.insert(closers.begin(), letter == '{' ? '}' : ']');
      if (closers.size() > kMaxDepth) throw input_error("nested more than {} levels deep", kMaxDepth);
    } else if (letter == '}' || letter == ']') {
      // A syntax error is left for the parser, which can say where it is.
      if (!closers.starts_with(letter)) return false;
      closers.erase(closers.begin());
      if (closers.size() <= kEntryDepth) {
        complete_length = i + 1;
        complete_closers = closers;
      }
    }
    // No string spans lines. A lost quotation mark would otherwise pass for a cut, and lose the entries after it.
    if (in_string && letter == '\n' && !trim(std::string_view(text).substr(i)).empty()) return false;
  }
  if (closers.empty() || complete_length == 0) return false;
  text.resize(complete_length);
  text += complete_closers;
  return true;
}

}  // namespace vkb
