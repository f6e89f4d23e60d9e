/* A recipe is one variant with its shaders compiled one way, and the rule that makes its plan for any shape that its
 * guards admit. A case is a row of slots: its keys' values in order, a real as its bits and a word as its code. */
#ifndef VKBENCH_RECIPE_H
#define VKBENCH_RECIPE_H

#include "runtime/matching.h"
#include "runtime/operators.h"

enum { VKBENCH_MAX_STEPS = 1024, VKBENCH_MAX_SLOTS = 32 };
enum { VKBENCH_CLASS_F32, VKBENCH_CLASS_F16, VKBENCH_CLASS_I8, VKBENCH_CLASS_COUNT };

/* The result of step i is value i, and its operands are earlier values. */
struct vkbench_step {
  uint8_t op;
  uint16_t a, b, c;
};

/* Indices of a recipe's values. */
struct vkbench_values {
  size_t count;
  const uint16_t* at;
};

struct vkbench_pass_rule {
  const uint32_t* spirv;
  size_t spirv_bytes;
  const char* entry;
  uint64_t key; /* A digest of all that its pipeline is made from, but for the values of its constants. */
  uint32_t subgroup_size;
  uint32_t binding_count;
  const vkbench_binding* bindings;
  const uint32_t* constant_ids;
  struct vkbench_values constants, push, groups;
  uint32_t push_bytes;
  const vkbench_form* forms;
};

struct vkbench_recipe {
  const char* kernel;
  const char* config;
  const char* details;
  uint32_t precision;
  uint32_t needed_flags;
  uint32_t weakly_verified;
  int32_t in_place;
  uint32_t overwritten;
  uint32_t zeroed; /* A bit for each scratch buffer. */

  const int64_t* numbers;
  const char* const* properties;
  size_t step_count;
  const struct vkbench_step* steps;
  size_t known_count; /* So many first values were worked out beforehand. */
  const int64_t* known;

  uint16_t total_bytes;          /* Of the sources and the result together. */
  struct vkbench_values guards;  /* These must not be zero. */
  struct vkbench_values tensors; /* The bytes of each source, then of the result. */
  struct vkbench_values scratch;
  size_t pass_count;
  const struct vkbench_pass_rule* passes;
};

static inline uint64_t vkbench_mix(uint64_t state, uint64_t word) {
  const uint64_t product = (state ^ word) * 0x9E3779B97F4A7C15U;
  return product << 29 | product >> 35;
}

/* Stands for a word, in any letter case: FNV-1a, without the sign bit. */
static inline int64_t vkbench_word_code(const char* word, size_t length) {
  uint64_t code = 0xCBF29CE484222325U;
  for (size_t i = 0; i < length; ++i)
    code = (code ^ (unsigned char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] - 'A' + 'a' : word[i])) * 0x100000001B3U;
  return (int64_t)(code >> 1);
}

static inline void vkbench_evaluate(const struct vkbench_recipe* recipe, const vkbench_device* device,
                                    const int64_t* slots, int64_t* values) {
  if (recipe->known_count > 0) memcpy(values, recipe->known, recipe->known_count * sizeof *values);
  for (size_t i = recipe->known_count; i < recipe->step_count; ++i) {
    const struct vkbench_step step = recipe->steps[i];
    values[i] = step.op > VKBENCH_OP_Slot    ? vkbench_apply(step.op, values[step.a], values[step.b], values[step.c])
                : step.op == VKBENCH_OP_Slot ? slots[step.a]
                : step.op == VKBENCH_OP_Constant ? recipe->numbers[step.a]
                                                 : vkbench_property_of(device, recipe->properties[step.a]);
  }
}

/* Of the first pass that reads the first source: those before it prepare its work, and those after it gather the
 * results. The guards are not asked. */
static inline int64_t vkbench_workgroups(const struct vkbench_recipe* recipe, const vkbench_device* device,
                                         const int64_t* slots) {
  int64_t values[VKBENCH_MAX_STEPS];
  vkbench_evaluate(recipe, device, slots, values);
  for (size_t pass = 0; pass < recipe->pass_count; ++pass) {
    const struct vkbench_pass_rule* rule = &recipe->passes[pass];
    for (uint32_t i = 0; i < rule->binding_count; ++i) {
      if (rule->bindings[i].kind != VKBENCH_SOURCE || rule->bindings[i].index != 0) continue;
      const uint16_t* groups = rule->groups.at;
      return (int64_t)((uint64_t)values[groups[0]] * (uint64_t)values[groups[1]] * (uint64_t)values[groups[2]]);
    }
  }
  return 1;
}

static inline void vkbench_write_pass(const struct vkbench_pass_rule* rule, const int64_t* values, vkbench_pass* pass) {
  pass->spirv = rule->spirv;
  pass->spirv_bytes = rule->spirv_bytes;
  pass->entry = rule->entry;
  pass->subgroup_size = rule->subgroup_size;
  pass->binding_count = rule->binding_count;
  pass->bindings = rule->bindings;
  pass->constant_ids = rule->constant_ids;
  pass->constant_count = (uint32_t)rule->constants.count;
  pass->pipeline_key = rule->key;
  for (size_t i = 0; i < rule->constants.count; ++i) {
    pass->constant_values[i] = (uint32_t)values[rule->constants.at[i]];
    pass->pipeline_key = vkbench_mix(pass->pipeline_key, pass->constant_values[i]);
  }
  memset(pass->reserved, 0, sizeof pass->reserved);
  pass->forms = rule->forms;
  pass->push_bytes = rule->push_bytes;
  pass->word_count = (uint32_t)rule->push.count;
  for (size_t i = 0; i < rule->push.count; ++i) pass->push[i] = (uint32_t)values[rule->push.at[i]];
  for (size_t i = 0; i < 3; ++i) pass->groups[i] = (uint32_t)values[rule->groups.at[i]];
}

/* Whether the values that were worked out beforehand already break a guard. */
static inline int vkbench_fails_on_device(const struct vkbench_recipe* recipe) {
  for (size_t i = 0; i < recipe->guards.count; ++i) {
    if (recipe->guards.at[i] < recipe->known_count && recipe->known[recipe->guards.at[i]] == 0) return 1;
  }
  return 0;
}

/* Fills in all that the recipe decides. Returns 0, and writes nothing, for a device or shape that it does not admit. */
static inline int vkbench_follow(const struct vkbench_recipe* recipe, const vkbench_device* device,
                                 const int64_t* slots, int64_t max_bytes, vkbench_plan* plan) {
  int64_t values[VKBENCH_MAX_STEPS];
  vkbench_evaluate(recipe, device, slots, values);
  if (values[recipe->total_bytes] > max_bytes) return 0;
  for (size_t i = 0; i < recipe->guards.count; ++i) {
    if (values[recipe->guards.at[i]] == 0) return 0;
  }
  plan->kernel = recipe->kernel;
  plan->config = recipe->config;
  plan->details = recipe->details;
  plan->is_f16 = recipe->precision == VKBENCH_CLASS_F16;
  plan->is_i8 = recipe->precision == VKBENCH_CLASS_I8;
  plan->overflows = 0;
  plan->weakly_verified = recipe->weakly_verified;
  plan->in_place = recipe->in_place;
  plan->overwritten = recipe->overwritten;
  const size_t tensors = recipe->tensors.count;
  for (size_t i = 0; i < VKBENCH_MAX_SOURCES; ++i)
    plan->source_bytes[i] = i + 1 < tensors ? (uint32_t)values[recipe->tensors.at[i]] : 0;
  plan->result_bytes = tensors > 0 ? (uint32_t)values[recipe->tensors.at[tensors - 1]] : 0;
  plan->scratch_count = (uint32_t)recipe->scratch.count;
  for (size_t i = 0; i < recipe->scratch.count; ++i) {
    plan->scratch[i].bytes = (uint64_t)values[recipe->scratch.at[i]];
    plan->scratch[i].zeroed = recipe->zeroed >> i & 1;
    plan->scratch[i].reserved = 0;
  }
  plan->pass_count = (uint32_t)recipe->pass_count;
  for (size_t i = 0; i < recipe->pass_count; ++i) vkbench_write_pass(&recipe->passes[i], values, &plan->passes[i]);
  return 1;
}

#endif
