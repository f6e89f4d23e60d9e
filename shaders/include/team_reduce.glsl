// Reductions over teams of `width` neighbouring threads, a constant power of two. Every thread gets its team's result,
// and the whole workgroup must make the call. By shuffles where SUBGROUP is not 0, else by a tree in shared memory.

#if SUBGROUP > 0
#define DEFINE_TEAM_REDUCE(name, type, combine, slots)                                                              \
  shared type slots[WG / SUBGROUP];                                                                                 \
  type name(type x, const uint width) {                                                                             \
    [[unroll]] for (uint partner = 1; partner < min(width, SUBGROUP); partner *= 2) {                               \
      x = combine(x, subgroupShuffleXor(x, partner));                                                               \
    }                                                                                                               \
    if (width <= SUBGROUP) return x;                                                                                \
    const uint count = width / SUBGROUP;                                                                            \
    barrier();                                                                                                      \
    if (gl_SubgroupInvocationID == 0) slots[gl_SubgroupID] = x;                                                     \
    barrier();                                                                                                      \
    const uint mine = gl_SubgroupID / count * count + gl_SubgroupInvocationID % count;                              \
    x = slots[mine];                                                                                                \
    for (uint next = SUBGROUP; next < count; next += SUBGROUP) x = combine(x, slots[mine + next]);                  \
    [[unroll]] for (uint partner = 1; partner < min(count, SUBGROUP); partner *= 2) {                               \
      x = combine(x, subgroupShuffleXor(x, partner));                                                               \
    }                                                                                                               \
    return x;                                                                                                       \
  }
#else
#define DEFINE_TEAM_REDUCE(name, type, combine, slots)                                                              \
  shared type slots[WG];                                                                                            \
  type name(type x, const uint width) {                                                                             \
    if (width == 1) return x;                                                                                       \
    const uint thread = thread_index();                                                                             \
    barrier();                                                                                                      \
    slots[thread] = x;                                                                                              \
    barrier();                                                                                                      \
    [[unroll]] for (uint reach = width / 2; reach > 0; reach /= 2) {                                                \
      if (thread % width < reach) slots[thread] = combine(slots[thread], slots[thread + reach]);                    \
      barrier();                                                                                                    \
    }                                                                                                               \
    return slots[thread / width * width];                                                                           \
  }
#endif

#define ADD(a, b) ((a) + (b))
DEFINE_TEAM_REDUCE(team_max, float, max, max_slots)
DEFINE_TEAM_REDUCE(team_sum, float, ADD, sum_slots)
