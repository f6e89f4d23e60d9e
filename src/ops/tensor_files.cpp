#include "ops/tensor_files.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

#include "base/error.h"
#include "base/half.h"
#include "base/npy.h"
#include "ops/registry.h"

namespace vkb {
namespace {

IntList numpy_shape(const Layout& layout, size_t least_rank = 1) {
  IntList shape(layout.ne.rbegin(), layout.ne.rend());
  if (layout.type->is_packed()) shape.back() = layout.row_bytes();
  while (shape.size() > least_rank && shape.front() == 1) shape.erase(shape.begin());
  return shape;
}

// Where one dimension ends and the next begins, counted in elements from the innermost.
IntList boundaries(const IntList& shape) {
  IntList sizes(shape.size() + 1, 1);
  std::partial_sum(shape.rbegin(), shape.rend(), sizes.begin() + 1, std::multiplies<>());
  return sizes;
}

// True when both shapes come from one finer shape by joining dimensions. A transposed array has the right count too.
bool is_regrouping(const IntList& given, const IntList& wanted) {
  IntList all = boundaries(given);
  const IntList others = boundaries(wanted);
  if (all.back() != others.back()) return false;
  const auto without_ones = [](IntList shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (without_ones(given) != without_ones(wanted) &&
      std::ranges::is_permutation(without_ones(given), without_ones(wanted))) {
    return false;
  }
  all.insert(all.end(), others.begin(), others.end());
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all, [](int64_t inner, int64_t outer) { return outer % inner != 0; }) == all.end();
}

void require_shape(const Layout& layout, const NpyArray& array, const std::filesystem::path& path) {
  if (!array.data.empty() && is_regrouping(array.shape, numpy_shape(layout))) return;
  throw input_error("{} has the shape {}, and the case needs {}", path.string(), to_text(array.shape),
                    to_text(numpy_shape(layout)));
}

// With room for a file of the wrong shape or type, which then gets the better message.
NpyArray read_array_for(const Layout& layout, const std::filesystem::path& path) {
  return read_npy(path, 16 * layout.elements() + (256 << 20));
}

Storage read_source(const Layout& layout, const std::filesystem::path& path) {
  const NpyArray array = read_array_for(layout, path);
  const bool narrow = layout.type == &kF16 && array.dtype == kF32.npy_dtype;
  if (array.dtype != layout.type->npy_dtype && !narrow) {
    throw input_error("{} holds {}, and the case needs {}", path.string(), array.dtype, layout.type->npy_dtype);
  }
  require_shape(layout, array, path);
  Storage tensor(array.data.size());
  std::memcpy(tensor.as<char>().data(), array.data.data(), array.data.size());
  if (!narrow) return tensor;
  Storage halves(tensor.size() / 2);
  std::ranges::transform(tensor.as<float>(), halves.as<uint16_t>().begin(), float_to_half);
  return halves;
}

Reference read_result(const Layout& layout, const std::filesystem::path& path) {
  const NpyArray array = read_array_for(layout, path);
  const Type& given =
      **std::ranges::find(plain_types(), array.dtype == "bool" ? "uint8" : array.dtype, &Type::npy_dtype);
  if (given.is_integer() && !layout.type->is_integer())
    throw input_error("{} holds {}, not floats", path.string(), array.dtype);
  require_shape(layout, array, path);
  return values_of(*layout.type, given, std::as_bytes(std::span(array.data)), layout.elements());
}

void write_result(const Layout& layout, const Reference& result, const std::filesystem::path& path) {
  const Type& type = layout.type->is_precise() ? *layout.type : kF32;
  std::string data(type.is_precise() ? "" : std::string_view(result.values.as<char>().data(), result.values.size()));
  for (const uint64_t& bits : result.precise) data.append(reinterpret_cast<const char*>(&bits), type.block_bytes);
  write_npy(path, {std::string(type.npy_dtype), numpy_shape(layout), std::move(data)});
}

}  // namespace

Tensors read_inputs(const Case& shape, const std::filesystem::path& folder) {
  const Op& op = find_op(shape.op());
  Tensors sources;
  for (const Layout& layout : op.signature(shape).sources) {
    sources.push_back(layout.absent() ? Storage()
                                      : read_source(layout, folder / fmt::format("src{}.npy", sources.size())));
  }
  op.check_inputs(shape, sources);
  return sources;
}

void write_source(const Layout& layout, size_t rank, const Storage& source, const std::filesystem::path& path) {
  const auto bytes = source.as<char>();
  write_npy(path, {std::string(layout.type->npy_dtype), numpy_shape(layout, rank), {bytes.begin(), bytes.end()}});
}

Reference read_results(const Signature& tensors, const std::filesystem::path& folder) {
  Reference results = read_result(tensors.dst, folder / "dst.npy");
  for (size_t i = 1; i < tensors.result_count(); ++i)
    results.further.push_back(read_result(tensors.result(i), folder / (result_name(i) + ".npy")));
  return results;
}

void write_results(const Signature& tensors, const Reference& results, const std::filesystem::path& path) {
  write_result(tensors.dst, results, path);
  for (size_t i = 1; i < tensors.result_count(); ++i)
    write_result(tensors.result(i), results.result(i),
                 std::filesystem::path(path).replace_extension(result_name(i) + ".npy"));
}

}  // namespace vkb
