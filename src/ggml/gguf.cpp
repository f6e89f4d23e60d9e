#include "ggml/gguf.h"

#include <array>
#include <bit>

#include "base/error.h"
#include "ggml/ggml_names.h"
#include "ggml/graph_op.h"

namespace vkb {
namespace {

// Each is far above what the largest models have.
constexpr uint64_t kMaxTensors = 1 << 18;
constexpr uint64_t kMaxKeys = 1 << 16;
constexpr uint64_t kMaxNameBytes = 1 << 16;
constexpr uint64_t kMaxStringBytes = 1 << 27;
constexpr uint64_t kMaxArrayLength = 1 << 26;
constexpr int kMaxArrayDepth = 4;

// By the ID of a value's type. Strings and arrays have a size of their own.
constexpr std::array<uint64_t, 13> kValueBytes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
enum ValueType : uint8_t { Float32 = 6, String = 8, Array = 9, Float64 = 12 };

// Past the end it gives zeros and says so, which spares every caller a check.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

  bool ran_out() const { return ran_out_; }
  size_t offset() const { return offset_; }

  std::string_view take(uint64_t length) {
    ran_out_ = ran_out_ || length > bytes_.size() - offset_;
    if (ran_out_) return {};
    offset_ += length;
    return bytes_.substr(offset_ - length, length);
  }
  uint64_t number(uint64_t length) {
    uint64_t value = 0;
    const std::string_view bytes = take(length);
    for (size_t i = 0; i < bytes.size(); ++i) value |= uint64_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
    return value;
  }
  uint64_t number(uint64_t length, std::string_view what, uint64_t most) {
    const uint64_t value = number(length);
    if (value > most)
      throw input_error("it is damaged or too large: {} is {} at byte {}, and the limit is {}", what, value,
                        offset_ - length, most);
    return value;
  }
  std::string_view text(uint64_t most) { return take(number(8, "the length of a string", most)); }
  uint64_t value_type() { return number(4, "the type of a value", kValueBytes.size() - 1); }

 private:
  std::string_view bytes_;
  size_t offset_ = 0;
  bool ran_out_ = false;
};

void skip_values(Cursor& cursor, uint64_t type, uint64_t count, int depth) {
  if (depth > kMaxArrayDepth)
    throw input_error("it is damaged: arrays are nested too deep at byte {}", cursor.offset());
  cursor.take(count * kValueBytes.at(type));
  for (uint64_t i = 0; kValueBytes.at(type) == 0 && i < count && !cursor.ran_out(); ++i) {
    if (type == String) {
      cursor.text(kMaxStringBytes);
    } else {
      const uint64_t element_type = cursor.value_type();
      skip_values(cursor, element_type, cursor.number(8, "the length of an array", kMaxArrayLength), depth + 1);
    }
  }
}

void read_key(Cursor& cursor, GgufHeader& header) {
  const std::string key(cursor.text(kMaxNameBytes));
  const uint64_t type = cursor.value_type();
  if (type == String && key == "general.architecture") {
    header.architecture = cursor.text(kMaxNameBytes);
  } else if (type == Float32) {
    header.reals[key] = std::bit_cast<float>(static_cast<uint32_t>(cursor.number(sizeof(float))));
  } else if (type == String || type == Array || type == Float64) {
    skip_values(cursor, type, 1, 0);
  } else {
    header.integers[key] = static_cast<int64_t>(cursor.number(kValueBytes.at(type)));
  }
}

GgufHeader::Tensor read_tensor(Cursor& cursor) {
  GgufHeader::Tensor tensor{std::string(cursor.text(kMaxNameBytes)), ""};
  const uint64_t dimensions = cursor.number(4, "a tensor's count of dimensions", tensor.ne.size());
  for (uint64_t i = 0; i < dimensions; ++i) {
    tensor.ne.at(i) = static_cast<int64_t>(cursor.number(8, "a tensor's size", kMaxExtent));
  }
  tensor.type = ggml_type_name(static_cast<int64_t>(cursor.number(4)));
  cursor.take(8);  // Where its weights are.
  return tensor;
}

void require_version(uint64_t version) {
  if (version == 2 || version == 3) return;
  if (version != 0 && version % (1 << 24) == 0)
    throw input_error("it is a big-endian GGUF file, which vkbench does not read");
  throw input_error("its GGUF version is {}; vkbench reads 2 and 3", version);
}

}  // namespace

std::optional<int64_t> GgufHeader::integer(const std::string& key) const {
  const auto found = integers.find(key);
  return found == integers.end() ? std::nullopt : std::optional(found->second);
}

std::optional<GgufHeader> read_gguf_header(std::string_view bytes, std::string_view name) {
  try {
    Cursor cursor(bytes);
    if (cursor.take(kGgufMagic.size()) != kGgufMagic) throw input_error("it is no GGUF file");
    const uint64_t version = cursor.number(4);
    if (!cursor.ran_out()) require_version(version);
    const uint64_t tensors = cursor.number(8, "the count of tensors", kMaxTensors);
    const uint64_t keys = cursor.number(8, "the count of keys", kMaxKeys);
    GgufHeader header;
    for (uint64_t i = 0; i < keys && !cursor.ran_out(); ++i) read_key(cursor, header);
    for (uint64_t i = 0; i < tensors && !cursor.ran_out(); ++i) header.tensors.push_back(read_tensor(cursor));
    return cursor.ran_out() ? std::nullopt : std::optional(std::move(header));
  } catch (const Error& error) {
    throw input_error("{}: {}", name, error.what());
  }
}

}  // namespace vkb
