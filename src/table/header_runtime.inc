typedef struct vkbench_audience {
  vkbench_match match; /* The best that its rows can give. */
  int64_t vendor_id, driver_id;
  int64_t min_subgroup_size, max_subgroup_size; /* Not of a vendor. */
  const uint16_t (*device_ids)[2];              /* Ranges, ended by {1, 0}. */
  const char* name;                             /* From here, of a device only. */
  int64_t driver_version;
  const char* driver_text;
} vkbench_audience;

typedef int (*vkbench_recipe)(const vkbench_device* d, const void* shape, int64_t max_bytes, uint32_t flags, vkbench_plan* p);

typedef struct vkbench_row {
  const vkbench_audience* audience;
  const char* tuned_case;
  int won;              /* The class: 0 for f32, 1 for f16, 2 for i8. */
  int this_driver_only; /* It failed under another. */
  double median_us, nmse, worst_slowdown;
  uint32_t devices;
  int64_t max_bytes;
  int64_t (*distance)(const vkbench_device* d, const void* shape); /* From the tuned shape; -1 outside the range. */
  const vkbench_recipe* recipes;                                   /* Ended by NULL. */
} vkbench_row;

static inline int64_t vkbench_div(int64_t a, int64_t b) { return b == 0 ? 0 : a / b; }
static inline int64_t vkbench_mod(int64_t a, int64_t b) { return b == 0 ? 0 : a % b; }
static inline int64_t vkbench_ceil_div(int64_t a, int64_t b) {
  return vkbench_div(a, b) + (vkbench_mod(a, b) != 0 && (a > 0) == (b > 0));
}
static inline int64_t vkbench_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t vkbench_max(int64_t a, int64_t b) { return a < b ? b : a; }
static inline int vkbench_between(int64_t a, int64_t low, int64_t high) { return low <= a && a <= high; }
static inline double vkbench_real_div(double a, double b) { return b == 0 ? 0 : a / b; }

static inline int64_t vkbench_ceil_log2(int64_t a) {
  int64_t bits = 0;
  while (bits < 62 && (int64_t)1 << bits < a) ++bits;
  return bits;
}

static inline int64_t vkbench_float_bits(double real) {
  const float narrow = (float)real;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  return bits;
}

static inline double vkbench_real_of(int64_t bits) {
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

/* The library's logarithm: a float's bits, bent by a parabola. */
static inline int64_t vkbench_logarithm(int64_t size) {
  const int64_t straight = vkbench_float_bits((double)vkbench_max(size, 1)) >> 8;
  const int64_t fraction = straight & 32767;
  return straight + (fraction * (32768 - fraction) >> 15) * 11 / 32;
}

/* Growing from 1 counts twice if it starts no workgroup. */
static inline int64_t vkbench_looping(int64_t workgroups, int64_t workgroups_at_one) {
  return workgroups == workgroups_at_one ? vkbench_beyond_one : 0;
}

static inline int64_t vkbench_apart(int64_t size, int64_t tuned) {
  const int64_t apart = vkbench_logarithm(size) - vkbench_logarithm(tuned);
  return vkbench_max(vkbench_max(apart, -apart), size != tuned) + (tuned == 1 && size > 1 ? vkbench_beyond_one : 0);
}

/* An octave more workgroups than at the tuned shape counts six times, and one fewer three times, less one octave. */
static inline int64_t vkbench_regrouping(int64_t workgroups, int64_t tuned) {
  const int64_t growth = vkbench_logarithm(workgroups) - vkbench_logarithm(tuned);
  return vkbench_max(0, vkbench_max(6 * growth, -3 * growth) - 32768);
}

static inline int64_t vkbench_property_of(const vkbench_device* d, const char* name) {
  for (size_t i = 0; i < d->property_count; ++i) {
    if (strcmp(d->properties[i].name, name) == 0) return d->properties[i].value;
  }
  return 0;
}

static inline void vkbench_finish_pass(vkbench_pass* pass, uint64_t key) {
  for (uint32_t i = 0; i < pass->constant_count; ++i) {
    key = (key ^ pass->constant_values[i]) * 0x9E3779B97F4A7C15u;
    key = key << 29 | key >> 35;
  }
  pass->pipeline_key = key;
}

/* A vkbench_match, or -1 if the audience does not include the device. */
static inline int vkbench_match_of(const vkbench_audience* a, const vkbench_device* d) {
  int listed = 0;
  if (a->vendor_id != vkbench_property_of(d, "vendor_id") || a->driver_id != vkbench_property_of(d, "driver_id")) return -1;
  if (a->match == VKBENCH_MATCH_VENDOR) return a->match;
  for (size_t i = 0; a->device_ids[i][0] <= a->device_ids[i][1]; ++i) {
    listed |= vkbench_between(vkbench_property_of(d, "device_id") & 0xFFFF, a->device_ids[i][0], a->device_ids[i][1]);
  }
  if (!listed || a->min_subgroup_size != vkbench_property_of(d, "min_subgroup_size") ||
      a->max_subgroup_size != vkbench_property_of(d, "max_subgroup_size")) {
    return -1;
  }
  if (a->match == VKBENCH_MATCH_ARCHITECTURE) return a->match;
  if (strcmp(a->name, d->name) != 0) return -1;
  const size_t stored = strlen(a->driver_text), given = strlen(d->driver_info);
  const int same_driver = a->driver_version == vkbench_property_of(d, "driver_version") && given <= stored &&
                          strcmp(a->driver_text + stored - given, d->driver_info) == 0;
  return same_driver ? VKBENCH_MATCH_EXACT : VKBENCH_MATCH_OTHER_DRIVER;
}

/* The best match, then the nearest tuned shape, then the loosest class, then the earlier row. */
static inline vkbench_status vkbench_choose(const vkbench_row* rows, size_t count, const vkbench_device* d,
                                            const void* shape, uint32_t flags, vkbench_plan* plan) {
  const int loosest = flags & VKBENCH_ALLOW_I8 ? 2 : flags & VKBENCH_ALLOW_F16 ? 1 : 0;
  int64_t best = INT64_MAX;
  for (const vkbench_row* row = rows; row != rows + count; ++row) {
    if (row->won > loosest) continue;
    const int64_t distance = row->distance(d, shape);
    const int match = distance < 0 ? -1 : vkbench_match_of(row->audience, d);
    if (match < 0) continue;
    if (match != VKBENCH_MATCH_EXACT && (row->this_driver_only || !(flags & VKBENCH_ALLOW_UNVERIFIED))) continue;
    const int64_t cost = ((int64_t)match << 48) + 3 * distance + (2 - row->won);
    for (const vkbench_recipe* recipe = row->recipes; cost < best && *recipe; ++recipe) {
      if (!(*recipe)(d, shape, row->max_bytes, flags, plan)) continue;
      best = cost;
      plan->match = match == VKBENCH_MATCH_EXACT && distance > 0 ? VKBENCH_MATCH_NEIGHBOUR : (vkbench_match)match;
      plan->table = 0;
      plan->tuned_case = row->tuned_case;
      plan->median_us = row->median_us;
      plan->nmse = row->nmse;
      plan->worst_slowdown = row->worst_slowdown;
      plan->devices = row->devices;
      plan->overflows = 0;
    }
  }
  return best == INT64_MAX ? VKBENCH_NO_MATCH : VKBENCH_OK;
}
