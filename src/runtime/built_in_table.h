/* A table that is compiled into an engine, as an exported header has it. */
#ifndef VKBENCH_BUILT_IN_TABLE_H
#define VKBENCH_BUILT_IN_TABLE_H

#include "runtime/choosing.h"

struct vkbench_shelf {
  struct vkbench_audience audience;
  struct vkbench_family family;
  const struct vkbench_recipe* recipes;
  size_t doubtful_count;
  const uint32_t* doubtful; /* Recipes that failed under another driver, and so serve only their own. */
};

static inline const struct vkbench_recipe* vkbench_shelved_recipe(struct vkbench_query* query, uint32_t index,
                                                                  int at_tuned_shape) {
  const struct vkbench_shelf* shelf = (const struct vkbench_shelf*)query->context;
  (void)at_tuned_shape;
  for (size_t i = 0; query->match != VKBENCH_MATCH_EXACT && i < shelf->doubtful_count; ++i) {
    if (shelf->doubtful[i] == index) return NULL;
  }
  return &shelf->recipes[index];
}

static inline vkbench_status vkbench_choose_among(const struct vkbench_shelf* shelves, size_t count,
                                                  const vkbench_device* device, const int64_t* slots, uint32_t flags,
                                                  vkbench_plan* plan) {
  struct vkbench_query query = {device,           slots,        flags, plan, vkbench_shelved_recipe, NULL, 0,
                                VKBENCH_NO_LIMIT, VKBENCH_NO_OP};
  for (size_t i = 0; i < count; ++i) {
    query.context = &shelves[i];
    query.match = vkbench_match_of(&shelves[i].audience, device);
    if (query.match >= 0) vkbench_visit(&shelves[i].family, &query);
  }
  if (query.limit != VKBENCH_NO_LIMIT) return VKBENCH_OK;
  plan->details = vkbench_refusal_text(query.refusal);
  return VKBENCH_NO_MATCH;
}

#endif
