/* Which of a table's entries are for a device. */
#ifndef VKBENCH_MATCHING_H
#define VKBENCH_MATCHING_H

#include <stdio.h>
#include <string.h>

#include "vkbench/lookup.h"

enum { VKBENCH_ARCHITECTURE_SIZE = 96 };

/* Whom entries are for. Even a default is for one driver only: what is right under one may be wrong under another. */
struct vkbench_audience {
  vkbench_match best; /* EXACT for a device, else ARCHITECTURE or VENDOR. */
  int64_t vendor_id;
  int64_t driver_id;
  const char* architecture; /* Not of a vendor. */
  int64_t device_id;        /* From here, of a device only. */
  const char* name;
  int64_t driver_version;
  const char* driver_text; /* It ends in Vulkan's driverInfo. */
};

static inline int64_t vkbench_property_of(const vkbench_device* device, const char* name) {
  for (size_t i = device->property_count; i-- > 0;) {
    if (strcmp(device->properties[i].name, name) == 0) return device->properties[i].value;
  }
  return 0;
}

/* Vulkan names none, so this is the chip's family where its PCI ID tells that, and the range of subgroup sizes. */
static inline void vkbench_name_architecture(const vkbench_device* device, char name[VKBENCH_ARCHITECTURE_SIZE]) {
  /* NVIDIA's subgroups are all 32 wide, so they tell nothing apart. */
  static const struct {
    int64_t first, last;
    const char* name;
  } nvidia[] = {{0x1B00, 0x1D7F, "pascal"},        {0x1D80, 0x1DFF, "volta"},    {0x1E00, 0x1FFF, "turing"},
                {0x2080, 0x20FF, "ampere-100"},    {0x2180, 0x21FF, "turing"},   {0x2200, 0x227F, "ampere"},
                {0x2300, 0x237F, "hopper"},        {0x2400, 0x25FF, "ampere"},   {0x2680, 0x28FF, "ada"},
                {0x2900, 0x297F, "blackwell-100"}, {0x2B80, 0x2F7F, "blackwell"}};
  char family[32] = "";
  if (vkbench_property_of(device, "vendor_id") == 0x10DE) {
    const long long id = vkbench_property_of(device, "device_id");
    size_t i = sizeof nvidia / sizeof *nvidia;
    snprintf(family, sizeof family, "chip-%lld ", id >> 7);
    while (i-- > 0) {
      if (id >= nvidia[i].first && id <= nvidia[i].last) snprintf(family, sizeof family, "%s ", nvidia[i].name);
    }
  }
  snprintf(name, VKBENCH_ARCHITECTURE_SIZE, "%ssubgroups %lld-%lld", family,
           (long long)vkbench_property_of(device, "min_subgroup_size"),
           (long long)vkbench_property_of(device, "max_subgroup_size"));
}

/* The best vkbench_match that the audience's entries can be, or -1 if they are not for this device. */
static inline int vkbench_match_of(const struct vkbench_audience* audience, const vkbench_device* device) {
  if (audience->vendor_id != vkbench_property_of(device, "vendor_id") ||
      audience->driver_id != vkbench_property_of(device, "driver_id")) {
    return -1;
  }
  if (audience->best == VKBENCH_MATCH_VENDOR) return VKBENCH_MATCH_VENDOR;
  char architecture[VKBENCH_ARCHITECTURE_SIZE];
  vkbench_name_architecture(device, architecture);
  if (strcmp(architecture, audience->architecture) != 0) return -1;
  if (audience->best == VKBENCH_MATCH_ARCHITECTURE) return VKBENCH_MATCH_ARCHITECTURE;
  /* AMD's names change with libdrm, and Apple's IDs with macOS. */
  if (audience->device_id != vkbench_property_of(device, "device_id") && audience->vendor_id != 0x106B) return -1;
  if (strcmp(audience->name, device->name) != 0 && audience->vendor_id != 0x1002) return -1;

  /* Some drivers pad their text. */
  const char* given = device->driver_info + strspn(device->driver_info, " \t\r\n");
  size_t length = strlen(given);
  while (length > 0 && strchr(" \t\r\n", given[length - 1])) --length;
  const size_t stored = strlen(audience->driver_text);
  return audience->driver_version == vkbench_property_of(device, "driver_version") && length <= stored &&
                 memcmp(audience->driver_text + stored - length, given, length) == 0
             ? VKBENCH_MATCH_EXACT
             : VKBENCH_MATCH_OTHER_DRIVER;
}

#endif
