/* An engine of 0.1.0's time, built with the header beside it: engine TABLE CASE prints the plan for the table's device.
 */
#include <stdio.h>

#include "vkbench/lookup.h"

int main(int argc, char** argv) {
  static const vkbench_property properties[] = {
      {"vendor_id", 65541},      {"driver_id", 13},         {"driver_version", 109060099},
      {"api_version", 4211042},  {"min_subgroup_size", 8},  {"max_subgroup_size", 8},
      {"subgroup_size", 8},      {"max_invocations", 1024}, {"max_workgroup_x", 1024},
      {"max_workgroup_y", 1024}, {"max_workgroup_z", 1024}, {"max_groups_x", 65535},
      {"max_groups_y", 65535},   {"max_groups_z", 65535},   {"max_shared_bytes", 32768},
      {"max_push_bytes", 256},   {"max_bindings", 64},      {"max_buffer_bytes", 134217728}};
  const vkbench_device device = {"llvmpipe (LLVM 23.1.1, 256 bits)", "Mesa 26.2.3 (LLVM 23.1.1)", properties,
                                 sizeof properties / sizeof *properties};
  vkbench_tuning* tuning = NULL;
  struct {
    vkbench_plan plan;
    int after;
  } guarded = {.after = 7};
  if (argc != 3 || vkbench_open((const char* const*)argv + 1, 1, &device, &tuning) != VKBENCH_OK ||
      vkbench_lookup(tuning, argv[2], VKBENCH_REFUSE_OVERFLOW, &guarded.plan) != VKBENCH_OK) {
    puts(vkbench_last_error());
    return 1;
  }
  const vkbench_pass* pass = &guarded.plan.passes[0];
  printf("%s %s %s, %u groups, push %u\n", guarded.plan.kernel, guarded.plan.config,
         vkbench_match_name(guarded.plan.match), pass->groups[0], pass->push[0]);
  vkbench_close(tuning);
  return guarded.after != 7;
}
