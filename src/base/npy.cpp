#include "base/npy.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/os.h"
#include "base/text.h"

namespace vkb {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct Dtype {
  std::string_view descr;
  std::string_view name;
  size_t bytes;
};

constexpr std::array kDtypes = std::to_array<Dtype>({{"<f4", "float32", 4},
                                                     {"<f2", "float16", 2},
                                                     {"<f8", "float64", 8},
                                                     {"<i4", "int32", 4},
                                                     {"<i8", "int64", 8},
                                                     {"<i2", "int16", 2},
                                                     {"<u2", "uint16", 2},
                                                     {"<u4", "uint32", 4},
                                                     {"<u8", "uint64", 8},
                                                     {"|b1", "bool", 1},
                                                     {"|u1", "uint8", 1},
                                                     {"|i1", "int8", 1}});

std::string_view strip(std::string_view text, std::string_view letters) {
  while (!text.empty() && letters.find(text.front()) != std::string_view::npos) text.remove_prefix(1);
  while (!text.empty() && letters.find(text.back()) != std::string_view::npos) text.remove_suffix(1);
  return text;
}

// The header is a Python dictionary literal.
std::string header_field(std::string_view header, std::string_view key) {
  for (const auto& entry : split_outside_brackets(strip(header, "{} \n"), ',')) {
    const auto sides = split_outside_brackets(entry, ':');
    if (sides.size() == 2 && strip(sides[0], "'\"") == key) return std::string(strip(sides[1], "'\"()"));
  }
  throw input_error("its header has no '{}'", key);
}

IntList parse_shape(const std::string& text) {
  IntList shape;
  for (const auto& item : split_outside_brackets(text, ',')) {
    if (item.empty()) continue;
    const auto length = parse_integer(item);
    if (!length || *length < 0) throw input_error("its shape ({}) is not valid", text);
    shape.push_back(*length);
  }
  return shape;
}

NpyArray parse(std::string file) {
  if (file.size() < 12 || !file.starts_with(kMagic)) throw input_error("it is not a .npy file");
  const size_t length_bytes = file[6] == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t i = length_bytes; i-- > 0;) length = length << 8 | static_cast<unsigned char>(file[8 + i]);
  const size_t start = 8 + length_bytes;
  if (length > file.size() - start) throw input_error("it ends inside its header");
  const std::string header = file.substr(start, length);
  file.erase(0, start + length);

  const std::string descr = header_field(header, "descr");
  const auto dtype = std::find_if(kDtypes.begin(), kDtypes.end(), [&](auto& known) { return known.descr == descr; });
  if (dtype == kDtypes.end()) throw input_error("its dtype '{}' is not supported; convert it with astype()", descr);
  if (header_field(header, "fortran_order") != "False") {
    throw input_error("it is in Fortran order; save numpy.ascontiguousarray() of it");
  }
  const IntList shape = parse_shape(header_field(header, "shape"));
  auto promised = static_cast<double>(dtype->bytes);
  for (const int64_t extent : shape) promised *= static_cast<double>(extent);
  if (promised != static_cast<double>(file.size())) {
    throw input_error("its header promises {:.0f} bytes of data, and it holds {}", promised, file.size());
  }
  return {std::string(dtype->name), shape, std::move(file)};
}

}  // namespace

NpyArray read_npy(const std::filesystem::path& path, uint64_t max_bytes) {
  std::string file = read_file(path, std::min(max_bytes, host_memory_bytes() / 2));
  try {
    return parse(std::move(file));
  } catch (const Error& error) {
    throw input_error("cannot read {}: {}", path.string(), error.what());
  }
}

std::string npy_bytes(const NpyArray& array) {
  const auto dtype =
      std::find_if(kDtypes.begin(), kDtypes.end(), [&](auto& known) { return known.name == array.dtype; });
  if (dtype == kDtypes.end()) throw std::invalid_argument("unknown dtype " + array.dtype);
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': (", dtype->descr);
  for (const int64_t extent : array.shape) header += fmt::format("{}, ", extent);
  header += "), }";
  constexpr size_t prefix_bytes = 10;
  header.append(63 - (prefix_bytes + header.size()) % 64, ' ').push_back('\n');
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(array.data);
}

void write_npy(const std::filesystem::path& path, const NpyArray& array) { write_file(path, npy_bytes(array)); }

}  // namespace vkb
