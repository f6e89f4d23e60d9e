// Sums SUMS values across LANES neighbouring lanes with about SUMS shuffles, not SUMS * log2(LANES): at each step a
// lane hands half of its values to a partner and takes over the partner's share of the other half.

#define SUMS_PER_LANE MAX(SUMS / LANES, 1)

// Afterwards sums[i], for i below SUMS_PER_LANE, is the total of what was at first_sum(lane) + i.
void sum_across_lanes(inout float sums[SUMS], uint lane) {
  UNROLLED(step, 7) {
    const uint partner = (LANES / 2) >> step;
    const uint kept = (SUMS / 2) >> step;
    if (partner == 0) break;
    if (kept == 0) sums[0] += subgroupShuffleXor(sums[0], partner);
    const bool upper = (lane & partner) != 0;
    UNROLLED(i, kept) {
      const float low = sums[i];
      const float high = sums[i + kept];
      sums[i] = (upper ? high : low) + subgroupShuffleXor(upper ? low : high, partner);
    }
  }
}

uint first_sum(uint lane) { return lane * SUMS / LANES; }

// With fewer values than lanes, several lanes end with the same total.
bool owns_sums(uint lane) { return lane % MAX(LANES / SUMS, 1) == 0; }
