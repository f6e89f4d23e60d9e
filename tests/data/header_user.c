/* Prints the plans that an exported tuning.h gives for the queries in queries.inc. */
#include <stdio.h>

#include "tuning.h"

static vkbench_plan plan;

static void show_words(const uint32_t* words, uint32_t count) {
  printf(" ");
  for (uint32_t i = 0; i < count; ++i) printf(i == 0 ? "%u" : " %u", words[i]);
}

static void show(vkbench_status status) {
  if (status != VKBENCH_OK) {
    puts("none");
    return;
  }
  printf("%d %llx", (int)plan.match, (unsigned long long)plan.passes[0].pipeline_key);
  for (uint32_t i = 0; i < plan.pass_count; ++i) {
    const vkbench_pass* pass = &plan.passes[i];
    printf(" %zu", pass->spirv_bytes);
    show_words(pass->constant_values, pass->constant_count);
    show_words(pass->push, pass->push_bytes / 4);
    show_words(pass->groups, 3);
  }
  puts("");
}

int main(void) {
#include "queries.inc"
  return 0;
}
