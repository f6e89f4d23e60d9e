// Calls compute(index) for each of `count` items. The file that includes it declares both.
#ifndef ITEMS
#define ITEMS 1  // For each thread.
#endif

void main() {
  UNROLLED(i, ITEMS) {
    const uint index = (group_index() * ITEMS + i) * WG + thread_index();
    if (index < count) compute(index);
  }
}
