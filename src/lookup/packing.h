#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "lookup/contents.h"
#include "lookup/fault.h"

// A record as a blob: its fields in little-endian order, strings and lists after a 32-bit count, then a checksum.
namespace vkb::lookup {

static_assert(std::endian::native == std::endian::little);

inline uint64_t checksum(std::string_view bytes) {
  uint64_t state = bytes.size();
  uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    state = vkbench_mix(state, word);
  }
  for (const char byte : bytes) state = vkbench_mix(state, static_cast<unsigned char>(byte));
  return state;
}

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Span> ||
                 std::is_same_v<T, vkbench_entry> || std::is_same_v<T, vkbench_form>;

class Packer {
 public:
  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }
  static bool at_end() { return false; }
  std::string finish(uint64_t seal = 0) && {
    put(vkbench_mix(checksum(bytes_), seal));
    return std::move(bytes_);
  }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (Scalar<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::is_same_v<T, Step>) {
      (*this)(value.op, value.a, value.b, value.c);
    } else if constexpr (requires { value.size(); }) {
      put(static_cast<uint32_t>(value.size()));
      for (const auto& item : value) put(item);
    } else {
      const_cast<T&>(value).fields(*this);
    }
  }

  std::string bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}
  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  bool at_end() const { return rest_.empty(); }

 private:
  void copy(void* target, size_t bytes) {
    require_sound(bytes <= rest_.size(), "a record is cut off");
    if (bytes > 0) std::memcpy(target, rest_.data(), bytes);
    rest_.remove_prefix(bytes);
  }

  template <class T>
  void get_list(T& list) {
    uint32_t count = 0;
    get(count);
    require_sound(count <= rest_.size(), "a list is longer than its record");
    if constexpr (Scalar<typename T::value_type>) {
      require_sound(count * sizeof list[0] <= rest_.size(), "a list is longer than its record");
      list.resize(count);
      copy(list.data(), count * sizeof list[0]);
    } else {
      list.reserve(std::min<size_t>(count, rest_.size() / sizeof list[0]));
      while (count-- > 0) get(list.emplace_back());
    }
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      uint8_t byte = 0;
      get(byte);
      value = byte != 0;
    } else if constexpr (Scalar<T>) {
      copy(&value, sizeof value);
    } else if constexpr (std::is_same_v<T, Step>) {
      (*this)(value.op, value.a, value.b, value.c);
    } else if constexpr (requires { value.size(); }) {
      get_list(value);
    } else {
      value.fields(*this);
    }
  }

  std::string_view rest_;
};

// A checksum covers this too, so that no record can pass for that of another row, or of a table that replaced its own.
inline uint64_t seal_of(int64_t table_digest, int64_t row) { return vkbench_mix(table_digest, row); }

template <class Record>
std::string pack(const Record& record, uint64_t seal = 0) {
  Packer packer;
  packer(record);
  return std::move(packer).finish(seal);
}

template <class Record>
Record unpack(std::string_view blob, uint64_t seal) {
  uint64_t sum = 0;
  require_sound(blob.size() >= sizeof sum, "a record is missing");
  const std::string_view body = blob.substr(0, blob.size() - sizeof sum);
  std::memcpy(&sum, blob.data() + body.size(), sizeof sum);
  require_sound(sum == vkbench_mix(checksum(body), seal),
                "a record does not match its checksum, or the file changed while it was open");
  Record record;
  Unpacker unpacker(body);
  unpacker(record);
  require_sound(unpacker.at_end(), "a record is too long");
  return record;
}

}  // namespace vkb::lookup
