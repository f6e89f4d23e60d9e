#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "ops/description.h"

namespace vkb {

// Ops see only dense tensors, one per source. Strides exist in device buffers alone.
using Tensors = std::vector<Storage>;

Tensors copy_of(const Tensors& tensors);

// A stretch of the output that is judged alone, so that a large part cannot hide a wrong small one.
struct Part {
  std::string name;
  size_t begin = 0;
  size_t end = 0;
  double least_energy = 0;  // A floor under the NMSE's denominator, for sums that may cancel to nothing.
};

struct Reference {
  // In place of a scale.
  static constexpr float kNotSampled = -1;  // Must be written and finite, but its value was not computed.
  static constexpr float kNotWritten = -2;

  explicit Reference(size_t elements)
      : values(elements * sizeof(float)), scales(elements * sizeof(float)), parts{{"output", 0, elements, 0}} {}

  // Stores a row whose elements share an error scale: their own size plus the row's root mean square.
  void set_row(size_t begin, std::span<const double> row);

  Storage values;  // Floats, rounded once from double precision. An infinity must be met; at NaN, anything goes.
  Storage scales;  // Floats. An element may be off by its scale times Tolerance::element.
  std::vector<Part> parts;
  // For a precise type, Element::bits beside `values`. An integer may be off by its scale.
  std::vector<uint64_t> precise = {};
  double unit = 1;                      // Of `values` and `scales`, for doubles that a float cannot hold.
  std::vector<Reference> further = {};  // Of the results after dst.

  Reference& result(size_t index) { return index == 0 ? *this : further.at(index - 1); }
  const Reference& result(size_t index) const { return index == 0 ? *this : further.at(index - 1); }
};

// The values alone, with no error scales yet. NaN stands for a number that the type does not hold.
Reference values_of(const Type& type, const Type& given, std::span<const std::byte> data, size_t elements);

// Added to an error scale: GPUs flush what is much smaller to zero.
inline constexpr double kNegligible = 1e-30;

struct Tolerance {
  double nmse = 1e-7;
  double element = 1e-3;
  std::vector<Tolerance> further = {};  // Of the results after dst.

  const Tolerance& of_result(size_t index) const { return index == 0 ? *this : further.at(index - 1); }
};

// The least that any kernel must do.
struct Cost {
  double bytes = 0;
  double flops = 0;
  bool on_matrix_units = false;
};

struct InputKind {
  std::string name;
  bool has_outliers = false;  // The i8 class promises nothing for it.
  bool shows_edges = false;   // It shows an element that was left out where ordinary inputs may not.
};

struct Neighbour {
  Case shape;
  bool on_all_inputs = true;  // Otherwise on the ordinary ones, and on those that show edges.
};

// Which inputs to make.
struct Draw {
  std::string kind;
  uint64_t seed = 0;
};

// How much of a large result a reference may leave out.
enum class Coverage { Complete, MaySample, Sparse };

// Among op_params, it asks for sums in fp32.
inline constexpr int32_t kGgmlPrecisionF32 = 10;

class Op {
 public:
  explicit Op(Description description) : description_(std::move(description)) {}
  virtual ~Op() = default;

  const Description& description() const { return description_; }
  const std::string& name() const { return description_.name; }
  const std::vector<CaseKey>& keys() const { return description_.keys; }
  virtual Signature signature(const Case& shape) const { return description_.signature(shape); }

  // The first is the ordinary one, on which variants are screened and timed. The rest are hard.
  virtual std::vector<InputKind> input_kinds() const = 0;
  virtual void fill(const Case& shape, const Draw& draw, Tensors& sources) const = 0;
  // Refuses a user's tensors on which a kernel would leave its buffers.
  virtual void check_inputs(const Case& /*shape*/, const Tensors& /*sources*/) const {}
  // False for a user's op without one, whose variants are held against its default configuration.
  virtual bool has_reference() const { return true; }
  virtual Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const = 0;

  // What a result on drawn inputs is held against. `evaluate` is the reference, or what stands in for it.
  using Evaluate = std::function<Reference(const Tensors&)>;
  virtual Reference expectation(const Case& /*shape*/, const Draw& /*draw*/, const Tensors& sources,
                                const Evaluate& evaluate) const {
    return evaluate(sources);
  }
  virtual Tolerance tolerance(Precision precision) const;
  virtual Cost cost(const Case& shape) const = 0;
  // Cheap, awkward shapes close to this one, on which a finalist must also be right.
  virtual std::vector<Neighbour> neighbours(const Case& shape) const = 0;
  // Of a user's op, which the suites do not know.
  virtual std::vector<std::string> own_cases() const { return {}; }

  // ggml's op_params.
  virtual std::vector<int32_t> ggml_params(const Case& shape, Precision precision) const;

 protected:
  // Every source read once and the result written once.
  double tensor_bytes(const Case& shape) const;

 private:
  Description description_;
};

Tensors make_inputs(const Op& op, const Case& shape, const Draw& draw);

}  // namespace vkb
