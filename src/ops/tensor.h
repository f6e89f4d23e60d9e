#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/value.h"

namespace vkb {

// An element type. Plain types are blocks of one.
struct Type {
  // NumPy has no packed type, so files hold its bytes.
  enum class Kind : uint8_t { Packed, Float, Signed, Unsigned };

  std::string_view name;
  int ggml_id;
  int64_t block_length;
  int64_t block_bytes;
  std::string_view npy_dtype = "uint8";
  Kind kind = Kind::Packed;

  bool is_packed() const { return kind == Kind::Packed; }
  bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  // Of an integer type.
  int64_t lowest() const { return kind == Kind::Signed ? INT64_MIN >> (64 - 8 * block_bytes) : 0; }
  uint64_t highest() const { return UINT64_MAX >> (64 - 8 * block_bytes + (kind == Kind::Signed ? 1 : 0)); }
  // A float cannot stand for its values.
  bool is_precise() const { return is_integer() || (kind == Kind::Float && block_bytes == sizeof(double)); }
  // The next length of a row that holds whole blocks, at least `more` longer.
  int64_t longer(int64_t length, int64_t more) const {
    return length + (more + block_length - 1) / block_length * block_length;
  }
};

inline constexpr Type kF32{"f32", 0, 1, 4, "float32", Type::Kind::Float};
inline constexpr Type kF16{"f16", 1, 1, 2, "float16", Type::Kind::Float};
inline constexpr Type kF64{"f64", 28, 1, 8, "float64", Type::Kind::Float};
inline constexpr Type kI32{"i32", 26, 1, 4, "int32", Type::Kind::Signed};
// Those that NumPy has too. ggml has no unsigned types.
std::span<const Type* const> plain_types();

// Fastest-varying dimension first, as in ggml.
using Shape = std::array<int64_t, 4>;

// An input error where the product is more than any tensor can hold.
int64_t product(std::initializer_list<int64_t> factors);

// Where a tensor's elements lie in its buffer. Rows are contiguous; the other strides are free.
struct Layout {
  const Type* type = &kF32;
  Shape ne{};          // All zero for an optional operand that the case leaves out.
  Shape nb{};          // Strides in bytes.
  int64_t offset = 0;  // Bytes before the first element.

  static Layout dense(const Type& type, int64_t n0, int64_t n1 = 1, int64_t n2 = 1, int64_t n3 = 1);
  // With `pad` unused blocks after each row and `lead` before the first.
  Layout padded(int64_t pad, int64_t lead = 0) const;
  // The same shape, stored with dimension order[0] fastest, then order[1], and so on.
  Layout stored_as(const Shape& order) const;

  bool absent() const { return ne[0] == 0; }
  bool is_dense() const;
  int64_t rows() const { return ne[1] * ne[2] * ne[3]; }
  int64_t elements() const { return ne[0] * rows(); }
  int64_t row_bytes() const { return ne[0] / type->block_length * type->block_bytes; }
  int64_t row_offset(int64_t row) const;
  int64_t dense_bytes() const { return row_bytes() * rows(); }
  // From the start of the buffer to the end of the last row, in whole 32-bit words.
  int64_t buffer_bytes() const;

  // As NAME.ne, NAME.nb, NAME.stride and NAME.offset; the last two count elements, or blocks.
  void add_to(Scope& scope, const std::string& name) const;
};

// Memory that starts uninitialised, so that its pages are first touched by the threads that fill it.
class Storage {
 public:
  Storage() = default;
  explicit Storage(size_t bytes) : data_(new std::byte[bytes]), size_(bytes) {}

  Storage(Storage&&) = default;
  Storage& operator=(Storage&&) = default;
  ~Storage() = default;

  // The same memory.
  Storage shared() const { return *this; }
  size_t size() const { return size_; }
  template <class T>
  std::span<T> as() {
    return {reinterpret_cast<T*>(data_.get()), size_ / sizeof(T)};
  }
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data_.get()), size_ / sizeof(T)};
  }

 private:
  Storage(const Storage&) = default;

  std::shared_ptr<std::byte[]> data_;
  size_t size_ = 0;
};

// An element of a plain type in 64 bits: an integer with its sign extended, or a float as the bits of a double.
struct Element {
  const Type* type = &kF64;
  uint64_t bits = 0;

  static Element at(const Type& type, std::span<const std::byte> data, size_t index);
  bool is_negative_integer() const { return type->kind == Type::Kind::Signed && static_cast<int64_t>(bits) < 0; }
  double real() const;
  std::string text() const;
  // Nothing if `other` is an integer type that does not hold this very number.
  std::optional<Element> as(const Type& other) const;
};

// Copy between a tensor's rows, one after another, and its place in a buffer. `gap` fills the words between rows.
Storage scatter_rows(const Layout& layout, const Storage& dense, uint32_t gap);
Storage gather_rows(const Layout& layout, const Storage& buffer);

}  // namespace vkb
