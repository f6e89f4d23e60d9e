#pragma once

#include "ops/op.h"

namespace vkb {

// The ops that reduce nothing.
class Pointwise : public Op {
 public:
  using Op::Op;

  std::vector<InputKind> input_kinds() const override { return {{"uniform"}, {"wide"}, {"tiny"}, {"huge"}, {"zero"}}; }
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override;
  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override;
  Cost cost(const Case& shape) const override;
  // Along the first of its `sizes`, which is a shape.
  std::vector<Neighbour> neighbours(const Case& shape) const override;

 protected:
  struct Exact {
    double value;
    double scale;  // Of the terms that it is made of.
  };
  // Gives an element of the result from its place.
  using Formula = std::function<Exact(const Shape&)>;
  virtual Formula formula(const Case& shape, const Tensors& sources) const = 0;

  // Of a dense tensor that is repeated along every axis.
  static double element_at(const Storage& tensor, const Shape& ne, const Shape& place) {
    int64_t index = 0;
    for (size_t axis = ne.size(); axis-- > 0;) index = index * ne[axis] + place[axis] % ne[axis];
    return tensor.as<float>()[index];
  }
};

}  // namespace vkb
