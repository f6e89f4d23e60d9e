#include "ops/registry.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace vkb {

const Op& gated_linear_attn();
const Op& rwkv_wkv6();
const Op& rwkv_wkv7();
const Op& gated_delta_net();
const Op& mul_mat();
const Op& mul_mat_id();
const Op& get_rows();
const Op& dequant();
const Op& cross_entropy_loss();
const Op& cross_entropy_loss_back();
const Op& soft_max();
const Op& sum_rows();

const std::vector<const Op*>& all_ops() {
  static const std::vector<const Op*> ops{
      &gated_linear_attn(), &rwkv_wkv6(), &rwkv_wkv7(),          &gated_delta_net(),         &mul_mat(),  &mul_mat_id(),
      &get_rows(),          &dequant(),   &cross_entropy_loss(), &cross_entropy_loss_back(), &soft_max(), &sum_rows(),
  };
  return ops;
}

namespace {

// Vulkan states a binding's range in 32 bits.
constexpr int64_t kMaxTensorBytes = (int64_t{1} << 32) - 1;

std::vector<const Op*>& known_ops() {
  static std::vector<const Op*> ops = all_ops();
  return ops;
}

void check_size(const std::string& name, const Layout& layout) {
  if (layout.buffer_bytes() <= kMaxTensorBytes && layout.elements() <= kMaxTensorBytes) return;
  throw input_error("{} would hold {} values in {}; a tensor is limited to 2^32 values and 4 GiB", name,
                    layout.elements(), format_bytes(static_cast<double>(layout.buffer_bytes())));
}

}  // namespace

void add_own_op(const Op& op) {
  std::erase_if(known_ops(), [&](const Op* known) { return lower(known->name()) == lower(op.name()); });
  known_ops().push_back(&op);
}

const Op& find_op(std::string_view name) {
  std::vector<std::string> names;
  for (const Op* op : known_ops()) {
    if (lower(op->name()) == lower(name)) return *op;
    names.push_back(op->name());
  }
  throw input_error("{}", unknown_name("op", name, names));
}

Case parse_case(std::string_view text) {
  const CaseText parts = split_case(text);
  const Op& op = find_op(parts.op);
  try {
    Case shape(op.name(), op.keys(), parts);
    const Signature tensors = op.signature(shape);
    for (size_t i = 0; i < tensors.sources.size(); ++i) check_size(fmt::format("src{}", i), tensors.sources[i]);
    check_size("dst", tensors.dst);
    return shape;
  } catch (const Error& error) {
    throw input_error("{:.300}: {}", trim(text), error.what());
  }
}

void add_case_variables(const Case& shape, Scope& scope) {
  const Op& op = find_op(shape.op());
  const Signature tensors = op.signature(shape);
  shape.add_to(scope);
  for (size_t i = 0; i < tensors.sources.size(); ++i) tensors.sources[i].add_to(scope, fmt::format("src{}", i));
  tensors.dst.add_to(scope, "dst");
  op.add_variables(shape, scope);
}

}  // namespace vkb
