#include "ops/tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/half.h"

namespace vkb {

std::span<const Type* const> plain_types() {
  using enum Type::Kind;
  static constexpr std::array others = std::to_array<Type>({{"i8", 24, 1, 1, "int8", Signed},
                                                            {"i16", 25, 1, 2, "int16", Signed},
                                                            {"i64", 27, 1, 8, "int64", Signed},
                                                            {"u8", -1, 1, 1, "uint8", Unsigned},
                                                            {"u16", -2, 1, 2, "uint16", Unsigned},
                                                            {"u32", -3, 1, 4, "uint32", Unsigned},
                                                            {"u64", -4, 1, 8, "uint64", Unsigned}});
  static const std::vector<const Type*> all = [] {
    std::vector<const Type*> types{&kF32, &kF16, &kF64, &kI32};
    for (const Type& type : others) types.push_back(&type);
    return types;
  }();
  return all;
}

Element Element::at(const Type& type, std::span<const std::byte> data, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &data[index * type.block_bytes], type.block_bytes);
  if (&type == &kF16) bits = std::bit_cast<uint64_t>(double{half_to_float(static_cast<uint16_t>(bits))});
  if (&type == &kF32) bits = std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
  if (type.kind == Type::Kind::Signed && bits > type.highest()) bits |= static_cast<uint64_t>(type.lowest());
  return {&type, bits};
}

double Element::real() const {
  if (!type->is_integer()) return std::bit_cast<double>(bits);
  return is_negative_integer() ? static_cast<double>(static_cast<int64_t>(bits)) : static_cast<double>(bits);
}

std::string Element::text() const {
  if (!type->is_integer()) return fmt::format("{}", real());
  return is_negative_integer() ? std::to_string(static_cast<int64_t>(bits)) : std::to_string(bits);
}

std::optional<Element> Element::as(const Type& other) const {
  if (!other.is_integer()) return Element{&other, std::bit_cast<uint64_t>(real())};
  // Past 2^53 a double no longer tells one whole number from the next.
  if (!type->is_integer() && (real() != std::floor(real()) || !(std::abs(real()) <= 0x1p53))) return std::nullopt;
  const uint64_t whole = type->is_integer() ? bits : static_cast<uint64_t>(static_cast<int64_t>(real()));
  const bool fits = real() < 0 ? static_cast<int64_t>(whole) >= other.lowest() : whole <= other.highest();
  return fits ? std::optional(Element{&other, whole}) : std::nullopt;
}

int64_t product(std::initializer_list<int64_t> factors) {
  constexpr double limit = 0x1p40;
  double result = 1;
  for (const int64_t factor : factors) result *= static_cast<double>(factor);
  if (result > limit) throw input_error("its sizes multiply to {:.3g}, more than any tensor can hold", result);
  return static_cast<int64_t>(result);
}

Layout Layout::dense(const Type& type, int64_t n0, int64_t n1, int64_t n2, int64_t n3) {
  if (n0 % type.block_length != 0) {
    throw input_error("a row of {} values is no whole number of {} blocks, which hold {}", n0, type.name,
                      type.block_length);
  }
  return Layout{&type, {n0, n1, n2, n3}, {}, 0}.padded(0);
}

Layout Layout::padded(int64_t pad, int64_t lead) const {
  const int64_t row = product({ne[0] / type->block_length + pad, type->block_bytes});
  product({row, ne[1], ne[2], ne[3]});
  return {type, ne, {type->block_bytes, row, row * ne[1], row * ne[1] * ne[2]}, lead * type->block_bytes};
}

Layout Layout::stored_as(const Shape& order) const {
  Layout result = *this;
  int64_t stride = row_bytes();
  for (size_t i = 1; i < order.size(); ++i) {
    result.nb.at(order[i]) = stride;
    stride *= ne.at(order[i]);
  }
  return result;
}

bool Layout::is_dense() const { return absent() || (offset == 0 && nb == padded(0).nb); }

int64_t Layout::row_offset(int64_t row) const {
  return offset + row % ne[1] * nb[1] + row / ne[1] % ne[2] * nb[2] + row / (ne[1] * ne[2]) * nb[3];
}

int64_t Layout::buffer_bytes() const { return absent() ? 0 : (row_offset(rows() - 1) + row_bytes() + 3) / 4 * 4; }

void Layout::add_to(Scope& scope, const std::string& name) const {
  IntList stride;
  for (const int64_t bytes : nb) stride.push_back(bytes / type->block_bytes);
  scope.set(name + ".ne", IntList(ne.begin(), ne.end()));
  scope.set(name + ".nb", IntList(nb.begin(), nb.end()));
  scope.set(name + ".stride", stride);
  scope.set(name + ".offset", offset / type->block_bytes);
  scope.set(name + ".block_length", type->block_length);
  scope.set(name + ".type", int64_t{type->ggml_id});
}

Storage scatter_rows(const Layout& layout, const Storage& dense, uint32_t gap) {
  Storage buffer(layout.buffer_bytes());
  std::ranges::fill(buffer.as<uint32_t>(), gap);
  for (int64_t row = 0; row < layout.rows(); ++row) {
    std::memcpy(&buffer.as<std::byte>()[layout.row_offset(row)], &dense.as<std::byte>()[row * layout.row_bytes()],
                layout.row_bytes());
  }
  return buffer;
}

Storage gather_rows(const Layout& layout, const Storage& buffer) {
  Storage dense(layout.dense_bytes());
  for (int64_t row = 0; row < layout.rows(); ++row) {
    std::memcpy(&dense.as<std::byte>()[row * layout.row_bytes()], &buffer.as<std::byte>()[layout.row_offset(row)],
                layout.row_bytes());
  }
  return dense;
}

}  // namespace vkb
