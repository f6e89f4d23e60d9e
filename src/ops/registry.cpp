#include "ops/registry.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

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
const Op& flash_attn_ext();
const Op& rms_norm();
const Op& glu();
const Op& addition();
const Op& multiplication();
const Op& rope();
const Op& rms_norm_mul_mat();
const Op& glu_mul_mat();

const std::vector<const Op*>& all_ops() {
  static const std::vector<const Op*> ops{
      &gated_linear_attn(), &rwkv_wkv6(),      &rwkv_wkv7(),      &gated_delta_net(),    &mul_mat(),
      &mul_mat_id(),        &get_rows(),       &dequant(),        &cross_entropy_loss(), &cross_entropy_loss_back(),
      &soft_max(),          &sum_rows(),       &flash_attn_ext(), &rms_norm(),           &glu(),
      &addition(),          &multiplication(), &rope(),           &rms_norm_mul_mat(),   &glu_mul_mat(),
  };
  return ops;
}

namespace {

// Vulkan states a binding's range in 32 bits.
constexpr int64_t kMaxTensorBytes = (int64_t{1} << 32) - 1;

// A user's first, so that a built-in op takes none of their cases.
std::vector<const Op*>& known_ops() {
  static std::vector<const Op*> ops = all_ops();
  return ops;
}

bool has_every_key(const Op& op, const CaseText& parts) {
  return std::ranges::all_of(parts.settings, [&](const auto& setting) {
    return std::ranges::any_of(op.keys(), [&](const CaseKey& key) { return lower(key.name) == lower(setting.first); });
  });
}

void check_size(const std::string& name, const Layout& layout) {
  if (layout.buffer_bytes() <= kMaxTensorBytes && layout.elements() <= kMaxTensorBytes) return;
  throw input_error("{} would hold {} values in {}; a tensor is limited to 2^32 values and 4 GiB", name,
                    layout.elements(), format_bytes(static_cast<double>(layout.buffer_bytes())));
}

}  // namespace

std::string own_op_name(const std::string& name) {
  const auto is_it = [&](const Op* builtin) { return lower(builtin->name()) == lower(name); };
  return std::ranges::any_of(all_ops(), is_it) ? name + std::string(kOwnMark) : name;
}

void add_own_op(const Op& op) {
  std::erase_if(known_ops(), [&](const Op* known) { return lower(known->name()) == lower(op.name()); });
  known_ops().insert(known_ops().begin(), &op);
}

std::vector<const Op*> ops_called(std::string_view name) {
  std::vector<const Op*> found;
  std::vector<std::string> names;
  for (const Op* op : known_ops()) {
    if (lower(names.emplace_back(spoken_name(op->name()))) == lower(name)) found.push_back(op);
  }
  if (found.empty()) throw input_error("{}", unknown_name("op", name, names));
  return found;
}

const Op& op_called(std::string_view name) { return *ops_called(name).front(); }

const Op& find_op(std::string_view name) {
  const auto found = std::ranges::find(known_ops(), name, &Op::name);
  return found != known_ops().end() ? **found : *ops_called(spoken_name(std::string(name))).front();
}

std::string respelled(std::string_view text) {
  text = trim(text);
  const std::string name = lower(trim(text.substr(0, text.find('('))));
  const std::vector<Value>& gates = std::ranges::find(glu().keys(), "op", &CaseKey::name)->only;
  const auto is_own = [&](const Op* op) {
    return lower(op->name()) == name && !text.ends_with(",split)") && has_every_key(*op, split_case(text));
  };
  if (std::ranges::count(gates, Value(name)) == 0 || !text.ends_with(')') || std::ranges::any_of(known_ops(), is_own))
    return std::string(text);
  std::string keys(text.substr(text.find('(') + 1));
  if (keys.find("sources=") != std::string::npos) return "GLU(" + keys;
  if (keys.ends_with(",split)")) keys.insert(keys.size() - 1, "=1");
  return fmt::format("GLU(op={},{}{}", name, name == "swiglu_oai" ? "split=1," : "", keys);
}

const Op& op_of(const CaseText& parts) {
  const std::vector<const Op*> called = ops_called(parts.op);
  const auto fitting = std::ranges::find_if(called, [&](const Op* op) { return has_every_key(*op, parts); });
  return fitting == called.end() ? *called.front() : **fitting;
}

Case parse_case(std::string_view text) {
  const CaseText parts = split_case(respelled(text));
  const Op& op = op_of(parts);
  try {
    Case shape(op.name(), op.keys(), parts);
    for (const auto& [name, layout] : named_layouts(op.signature(shape))) check_size(name, layout);
    return shape;
  } catch (const Error& error) {
    throw input_error("{:.300}: {}", trim(text), error.what());
  }
}

void add_case_variables(const Case& shape, Scope& scope) {
  const Op& op = find_op(shape.op());
  shape.add_to(scope);
  for (const auto& [name, layout] : named_layouts(op.signature(shape))) layout.add_to(scope, name);
  for (const auto& [name, value] : op.description().variables) scope.set(name, value.evaluate(shape.scope()));
}

}  // namespace vkb
