/* Which entry answers a case: the best match, then the nearest tuned shape, then the loosest class, then the earlier.
 */
#ifndef VKBENCH_CHOOSING_H
#define VKBENCH_CHOOSING_H

#include "runtime/recipe.h"

/* These two have no padding, and are in a table's file as their bytes. */
struct vkbench_span {
  int32_t tuned, low, high;
};

/* A winner and the shapes that it serves. */
struct vkbench_entry {
  int64_t max_bytes;
  double median_us;
  double nmse;
  double worst_slowdown;
  uint32_t case_offset;  /* In its family's cases. */
  uint32_t first_recipe; /* In its family's recipes, where the tuned shape's is first. At most one admits a shape. */
  uint32_t devices;
  uint16_t recipe_count;
  uint8_t won;       /* The class, which a stricter variant may win. */
  uint8_t overflows; /* Set only in format 1. Such an entry is never served. */
};

/* The entries of one op that agree in all but their sizes. */
struct vkbench_family {
  size_t axis_count;
  const uint8_t* axes; /* The slots that ranges span. */
  size_t fixed_count;
  const uint8_t* fixed_slots; /* A slot that is in neither list may hold anything. */
  const int64_t* fixed_values;
  size_t entry_count;
  const struct vkbench_entry* entries;
  const struct vkbench_span* spans; /* Entry by entry, one for each axis. */
  const uint32_t* recipes;
  const char* cases; /* Each ends in a zero. */
};

/* Why there was no match; a later one came closer to a plan. */
enum vkbench_refusal {
  VKBENCH_NO_OP,
  VKBENCH_NO_FAMILY,
  VKBENCH_NO_RANGE,
  VKBENCH_NOT_ADMITTED,
  VKBENCH_LACKS_FEATURE,
  VKBENCH_HAS_FAILED,
  VKBENCH_NEEDS_NEW_TABLE,
  VKBENCH_NEEDS_CLASS,
  VKBENCH_NEEDS_UNVERIFIED,
  VKBENCH_NEEDS_OVERWRITE,
  VKBENCH_NEEDS_ZEROED_SCRATCH,
  VKBENCH_NEEDS_FORMS
};

static inline const char* vkbench_refusal_text(enum vkbench_refusal refusal) {
  static const char* const texts[] = {
      "no table has this op for this GPU",
      "this op was tuned only with other types or flags",
      "no verified range holds this shape",
      "a range holds this shape, but its kernel needs other sizes, or a feature that the engine has not enabled",
      "the winner for this shape needs a feature that the engine has not enabled",
      "the winner for this shape has failed on this GPU",
      "the winner for this shape is of a kind that vkbench 0.1.0 could get wrong; export the table again",
      "the winner for this shape needs VKBENCH_ALLOW_F16 or VKBENCH_ALLOW_I8",
      "the winner for this shape was not verified on this GPU and driver, and needs VKBENCH_ALLOW_UNVERIFIED",
      "the winner for this shape needs VKBENCH_ALLOW_OVERWRITE",
      "the winner for this shape needs VKBENCH_ALLOW_ZEROED_SCRATCH",
      "the winner for this shape needs VKBENCH_ALLOW_FORMS"};
  return texts[refusal];
}

/* One lookup, which visits families in turn. Costs rank their entries: the match, then the distance, then the class. */
struct vkbench_query {
  const vkbench_device* device;
  const int64_t* slots;
  uint32_t flags;
  vkbench_plan* plan;
  /* Gives a recipe by its index, or NULL if its variant is barred. */
  const struct vkbench_recipe* (*recipe)(struct vkbench_query* query, uint32_t index, int at_tuned_shape);
  const void* context;
  int match;     /* Of the family in hand. */
  int64_t limit; /* Only an entry that costs less is taken, and its cost is then the limit. */
  enum vkbench_refusal refusal;
};

enum { VKBENCH_OCTAVE = 32768, VKBENCH_MATCH_SHIFT = 34, VKBENCH_ENTRY_BITS = 24 };
#define VKBENCH_NO_LIMIT ((int64_t)(VKBENCH_MATCH_VENDOR + 1) << VKBENCH_MATCH_SHIFT)
/* For growing from a size of 1: a winner for one column is often built for having no second. */
#define VKBENCH_BEYOND_ONE (9 * VKBENCH_OCTAVE / 2)

/* The same on every machine. A float's bits are a logarithm that is straight between powers of two; the parabola bends
 * it to within 0.01 octave, so that 12 lies nearer to 16 than to 8. */
static inline int64_t vkbench_logarithm(int64_t size) {
  const int64_t straight = vkbench_float_bits(size > 1 ? (double)size : 1) >> 8;
  const int64_t fraction = straight & (VKBENCH_OCTAVE - 1);
  return straight + (fraction * (VKBENCH_OCTAVE - fraction) >> 15) * 11 / 32;
}

/* 0 only at the tuned shape itself, and -1 outside the entry's range. */
static inline int64_t vkbench_distance(const struct vkbench_family* family, size_t entry, const int64_t* slots) {
  const struct vkbench_span* spans = family->spans + entry * family->axis_count;
  for (size_t axis = 0; axis < family->axis_count; ++axis) {
    if (slots[family->axes[axis]] < spans[axis].low || slots[family->axes[axis]] > spans[axis].high) return -1;
  }
  int64_t distance = 0;
  for (size_t axis = 0; axis < family->axis_count; ++axis) {
    const int64_t size = slots[family->axes[axis]];
    if (size == spans[axis].tuned) continue;
    const int64_t apart = vkbench_logarithm(size) - vkbench_logarithm(spans[axis].tuned);
    /* Large sizes that differ may round to one float. */
    distance += apart > 0 ? apart : apart < 0 ? -apart : 1;
    if (spans[axis].tuned == 1 && size > 1) distance += VKBENCH_BEYOND_ONE;
  }
  return distance;
}

/* What a winner's workgroups add to that distance. Their count suits the GPU: more of them spill into another wave or a
 * part-empty tile, which costs more than the idle cores that fewer leave. A small change is free. */
static inline int64_t vkbench_regrouping(const struct vkbench_family* family, size_t entry,
                                         const struct vkbench_recipe* winner, const struct vkbench_query* query) {
  const struct vkbench_span* spans = family->spans + entry * family->axis_count;
  const int64_t workgroups = vkbench_workgroups(winner, query->device, query->slots);
  int64_t slots[VKBENCH_MAX_SLOTS];
  int64_t looping = 0;
  memcpy(slots, query->slots, sizeof slots);
  for (size_t axis = 0; axis < family->axis_count; ++axis) {
    const uint8_t slot = family->axes[axis];
    if (spans[axis].tuned != 1 || slots[slot] <= 1) continue;
    /* Growth from 1 counts twice if it starts no workgroup: each then does the further columns in turn. */
    slots[slot] = 1;
    if (vkbench_workgroups(winner, query->device, slots) == workgroups) looping += VKBENCH_BEYOND_ONE;
    slots[slot] = query->slots[slot];
  }
  for (size_t axis = 0; axis < family->axis_count; ++axis) slots[family->axes[axis]] = spans[axis].tuned;
  const int64_t growth =
      vkbench_logarithm(workgroups) - vkbench_logarithm(vkbench_workgroups(winner, query->device, slots));
  const int64_t change = growth > 0 ? 6 * growth : -3 * growth;
  return looping + (change > VKBENCH_OCTAVE ? change - VKBENCH_OCTAVE : 0);
}

static inline int vkbench_refuse(struct vkbench_query* query, enum vkbench_refusal refusal) {
  if (refusal > query->refusal) query->refusal = refusal;
  return 0;
}

/* A cost, with the entry's index below it to break ties. */
static inline int64_t vkbench_rank(const struct vkbench_family* family, size_t entry, int match, int64_t distance) {
  const int64_t cost = ((int64_t)match << VKBENCH_MATCH_SHIFT) + VKBENCH_CLASS_COUNT * distance + VKBENCH_CLASS_I8 -
                       family->entries[entry].won;
  return cost << VKBENCH_ENTRY_BITS | (int64_t)entry;
}

static inline unsigned vkbench_loosest_class(uint32_t flags) {
  return flags & VKBENCH_ALLOW_I8    ? VKBENCH_CLASS_I8
         : flags & VKBENCH_ALLOW_F16 ? VKBENCH_CLASS_F16
                                     : VKBENCH_CLASS_F32;
}

/* Writes the entry's plan if it serves the case and ranks before *best, which then becomes its rank. */
static inline int vkbench_try_entry(const struct vkbench_family* family, size_t index, struct vkbench_query* query,
                                    int64_t* best) {
  const struct vkbench_entry* entry = &family->entries[index];
  const uint32_t* recipes = family->recipes + entry->first_recipe;
  const int64_t distance = vkbench_distance(family, index, query->slots);
  if (distance < 0 || vkbench_rank(family, index, query->match, distance) >= *best) return 0;
  if (entry->overflows != 0) return vkbench_refuse(query, VKBENCH_HAS_FAILED);
  if (entry->won > vkbench_loosest_class(query->flags)) return vkbench_refuse(query, VKBENCH_NEEDS_CLASS);
  const struct vkbench_recipe* recipe = query->recipe(query, recipes[0], distance == 0);
  if (!recipe) return vkbench_refuse(query, VKBENCH_HAS_FAILED);
  const int64_t regrouping = distance > 0 ? vkbench_regrouping(family, index, recipe, query) : 0;
  const int64_t rank = vkbench_rank(family, index, query->match, distance + regrouping);
  for (size_t i = 0; i < entry->recipe_count && rank < *best; ++i) {
    recipe = query->recipe(query, recipes[i], distance == 0);
    if (!recipe || recipe->precision > vkbench_loosest_class(query->flags)) continue;
    const uint32_t lacking = recipe->needed_flags & ~query->flags;
    if (lacking != 0) {
      vkbench_refuse(query, lacking & VKBENCH_ALLOW_OVERWRITE ? VKBENCH_NEEDS_OVERWRITE
                            : lacking & VKBENCH_ALLOW_FORMS   ? VKBENCH_NEEDS_FORMS
                                                              : VKBENCH_NEEDS_ZEROED_SCRATCH);
    } else if (vkbench_follow(recipe, query->device, query->slots, entry->max_bytes, query->plan)) {
      /* Asked last, so that the advice holds. No plan is lost by that: after a verified one, no such family is visited.
       */
      if (query->match != VKBENCH_MATCH_EXACT && !(query->flags & VKBENCH_ALLOW_UNVERIFIED))
        return vkbench_refuse(query, VKBENCH_NEEDS_UNVERIFIED);
      query->plan->match =
          query->match == VKBENCH_MATCH_EXACT && distance > 0 ? VKBENCH_MATCH_NEIGHBOUR : (vkbench_match)query->match;
      query->plan->table = 0;
      query->plan->tuned_case = family->cases + entry->case_offset;
      query->plan->median_us = entry->median_us;
      query->plan->nmse = entry->nmse;
      query->plan->worst_slowdown = entry->worst_slowdown;
      query->plan->devices = entry->devices;
      *best = rank;
      return 1;
    } else if (vkbench_fails_on_device(recipe)) {
      vkbench_refuse(query, VKBENCH_LACKS_FEATURE);
    }
  }
  return vkbench_refuse(query, VKBENCH_NOT_ADMITTED);
}

/* For the first axes, the tuned sizes that an entry may have and still rank before another. It spares most logarithms.
 */
struct vkbench_window {
  uint32_t size[3], least[3], width[3];
};

static inline void vkbench_open_window(const struct vkbench_family* family, const struct vkbench_query* query,
                                       int64_t rank, struct vkbench_window* window) {
  const int64_t cost = (rank >> VKBENCH_ENTRY_BITS) - ((int64_t)query->match << VKBENCH_MATCH_SHIFT);
  /* Two to the distance, or more: a line lies above that curve, and the logarithm is good to a 64th of an octave. */
  const int64_t distance = cost / VKBENCH_CLASS_COUNT + VKBENCH_OCTAVE / 32;
  const int64_t octaves = distance / VKBENCH_OCTAVE < 32 ? distance / VKBENCH_OCTAVE : 32;
  const double factor = (double)((VKBENCH_OCTAVE + distance % VKBENCH_OCTAVE) << octaves) / (double)VKBENCH_OCTAVE;
  for (size_t axis = 0; axis < family->axis_count && axis < 3; ++axis) {
    const double size = window->size[axis] = (uint32_t)query->slots[family->axes[axis]];
    const double most = (size > 1 ? size : 1) * factor;
    window->least[axis] = size > factor && size < INT32_MAX ? (uint32_t)(size / factor) : 0;
    window->width[axis] = (most < INT32_MAX ? (uint32_t)most : INT32_MAX) - window->least[axis];
  }
}

static inline int vkbench_may_serve(const struct vkbench_span* spans, const struct vkbench_window* window,
                                    size_t axis) {
  return ((uint32_t)spans[axis].tuned - window->least[axis] <= window->width[axis]) &
         (window->size[axis] - (uint32_t)spans[axis].low <= (uint32_t)spans[axis].high - (uint32_t)spans[axis].low);
}

/* Looks at three axes, with one branch, since a processor cannot guess which of them will fail. */
static inline size_t vkbench_next_within(const struct vkbench_family* family, const struct vkbench_window* window,
                                         size_t entry) {
  const size_t axes = family->axis_count;
  for (; entry < family->entry_count && axes > 0; ++entry) {
    const struct vkbench_span* spans = family->spans + entry * axes;
    if (vkbench_may_serve(spans, window, 0) & vkbench_may_serve(spans, window, axes > 1 ? 1 : 0) &
        vkbench_may_serve(spans, window, axes > 2 ? 2 : 0)) {
      break;
    }
  }
  return entry;
}

/* Whether an entry of this family was taken. */
static inline int vkbench_visit(const struct vkbench_family* family, struct vkbench_query* query) {
  if (query->limit <= (int64_t)query->match << VKBENCH_MATCH_SHIFT) return 0;
  for (size_t i = 0; i < family->fixed_count; ++i) {
    if (query->slots[family->fixed_slots[i]] != family->fixed_values[i])
      return vkbench_refuse(query, VKBENCH_NO_FAMILY);
  }
  struct vkbench_window window = {{0}, {0}, {0}};
  int64_t nearest = INT64_MAX;
  vkbench_open_window(family, query, nearest, &window);
  for (size_t entry = 0; (entry = vkbench_next_within(family, &window, entry)) < family->entry_count; ++entry) {
    const int64_t distance = vkbench_distance(family, entry, query->slots);
    const int64_t rank = distance < 0 ? INT64_MAX : vkbench_rank(family, entry, query->match, distance);
    if (rank < nearest) vkbench_open_window(family, query, nearest = rank, &window);
  }
  if (nearest == INT64_MAX) return vkbench_refuse(query, VKBENCH_NO_RANGE);

  /* The nearest first: it mostly wins, and then no other recipe need be read. */
  const size_t first = (size_t)(nearest & ((1 << VKBENCH_ENTRY_BITS) - 1));
  int64_t best = query->limit << VKBENCH_ENTRY_BITS;
  int taken = vkbench_try_entry(family, first, query, &best);
  vkbench_open_window(family, query, best, &window);
  for (size_t entry = 0; best > nearest && (entry = vkbench_next_within(family, &window, entry)) < family->entry_count;
       ++entry) {
    if (entry == first || !vkbench_try_entry(family, entry, query, &best)) continue;
    taken = 1;
    vkbench_open_window(family, query, best, &window);
  }
  query->limit = best >> VKBENCH_ENTRY_BITS;
  return taken;
}

#endif
