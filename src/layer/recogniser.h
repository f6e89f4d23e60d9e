#pragma once

#include <bitset>

#include "layer/site.h"

namespace vkb::layer {

struct Recognition {
  const ShaderRule* rule = nullptr;
  std::string problem;
  Scope names;
  std::unordered_map<std::string, std::shared_ptr<Site>> sites;
  std::bitset<VKBENCH_MAX_PUSH_WORDS> unread_push = {};
};

// Of a shader that has been recognised.
bool reads_conversion(const Dispatch& dispatch, const CommandPool::Conversion* conversion);

// Sets to zero the push constants that the rules say its shader never reads. If there are any, it gives the old ones.
std::optional<decltype(Dispatch::push)> clear_unread_push(Dispatch& dispatch);

// Tells what dispatches do.
class Recogniser {
 public:
  Recogniser(const Rules& rules, const vkbench_device& device);

  // `conversion` is one whose source a substitute may read in place of its result, or null. `lead` is one that
  // the dispatch can be fused with.
  std::shared_ptr<Site> recognise(const Dispatch& dispatch, const CommandPool::Conversion* conversion,
                                  const Site* lead = nullptr);

 private:
  Recognition examine(const Shader& shader) const;
  bool name_type(const ShaderRule& rule, Scope& names) const;
  static Site describe(const Dispatch& dispatch, bool converted, bool in_place);

  const Rules& rules_;
  Scope device_;
  std::string key_;
};

}  // namespace vkb::layer
