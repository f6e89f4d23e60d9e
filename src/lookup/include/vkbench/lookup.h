/* Reads vkbench's tuning tables, and answers a case with a plan that is ready to dispatch. It needs SQLite alone.
 * Every function may be called from any thread, and any number of lookups may share one vkbench_tuning. */
#ifndef VKBENCH_LOOKUP_H
#define VKBENCH_LOOKUP_H

/* NOLINTBEGIN(modernize-use-using): this is C. */
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(VKBENCH_LOOKUP_EXPORTS)
#define VKBENCH_API __declspec(dllexport)
#elif defined(__GNUC__)
#define VKBENCH_API __attribute__((visibility("default")))
#else
#define VKBENCH_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef VKBENCH_LOOKUP_TYPES
#define VKBENCH_LOOKUP_TYPES

typedef enum vkbench_status {
  VKBENCH_OK = 0,
  VKBENCH_NO_MATCH = 1, /* No error: keep the engine's own kernel. The plan's `details` says why, in words. */
  VKBENCH_ERROR_ARGUMENT = -1,
  VKBENCH_ERROR_CASE = -2, /* The case string is malformed, or has a key that its op lacks. */
  VKBENCH_ERROR_OPEN = -3,
  VKBENCH_ERROR_FOREIGN = -4, /* The file is no tuning table. */
  VKBENCH_ERROR_NEWER = -5,
  VKBENCH_ERROR_DAMAGED = -6,
  VKBENCH_ERROR_MEMORY = -7
} vkbench_status;

/* Best first. Only the first two were verified on this GPU under this driver. */
typedef enum vkbench_match {
  VKBENCH_MATCH_EXACT = 0,
  VKBENCH_MATCH_NEIGHBOUR = 1,    /* Tuned at another shape, and verified over a range that holds this one. */
  VKBENCH_MATCH_OTHER_DRIVER = 2, /* This GPU under another version of its driver. */
  VKBENCH_MATCH_ARCHITECTURE = 3,
  VKBENCH_MATCH_VENDOR = 4
} vkbench_match;

/* Flags of a lookup. With none, the plan was verified on this GPU under this driver, accumulates in fp32, takes its
 * scratch as it finds it, and leaves its inputs as they were. */
enum {
  VKBENCH_ALLOW_F16 = 1,             /* The f16 precision class. */
  VKBENCH_REFUSE_OVERFLOW = 2,       /* Always in force: no plan that overflows is served. */
  VKBENCH_ALLOW_OVERWRITE = 4,       /* Plans that work in place or change a source, though the case does not ask. */
  VKBENCH_ALLOW_I8 = 8,              /* The i8 precision class, and with it f16. */
  VKBENCH_ALLOW_UNVERIFIED = 16,     /* The last three matches. */
  VKBENCH_ALLOW_ZEROED_SCRATCH = 32, /* Plans with scratch that is marked `zeroed`. */
  VKBENCH_ALLOW_FORMS = 64           /* Plans whose passes have `forms`. launch.h runs them. */
};

enum {
  VKBENCH_MAX_SOURCES = 12,
  VKBENCH_MAX_PASSES = 16,
  VKBENCH_MAX_SCRATCH = 16,
  VKBENCH_MAX_CONSTANTS = 32,
  VKBENCH_MAX_PUSH_WORDS = 64
};

typedef struct vkbench_property {
  const char* name;
  int64_t value;
} vkbench_property;

/* vkbench/lookup_vulkan.h fills one in. The properties are those of `vkbench devices --json`; one that is left out
 * counts as 0. List only the features that the engine has enabled. */
typedef struct vkbench_device {
  const char* name;        /* VkPhysicalDeviceProperties::deviceName */
  const char* driver_info; /* VkPhysicalDeviceDriverProperties::driverInfo */
  const vkbench_property* properties;
  size_t property_count;
} vkbench_device;

typedef enum vkbench_buffer_kind {
  VKBENCH_SOURCE = 0,
  VKBENCH_RESULT = 1,
  VKBENCH_SCRATCH = 2,
  VKBENCH_NO_BUFFER = 3 /* A sampler, or uniform values. */
} vkbench_buffer_kind;

typedef struct vkbench_binding {
  uint32_t kind;  /* A vkbench_buffer_kind. */
  uint32_t index; /* Which source or scratch buffer. */
} vkbench_binding;

/* What some of a pass's `push` words are to a binding. */
typedef enum vkbench_words {
  VKBENCH_NO_WORDS = 0,
  VKBENCH_VALUES = 1,  /* Its content. */
  VKBENCH_ADDRESS = 2, /* The place for its device address. */
  VKBENCH_EXTENT = 3   /* Its image's width, height, and depth or layers. */
} vkbench_words;

/* How a binding reaches the shader. */
typedef struct vkbench_form {
  uint32_t descriptor; /* A VkDescriptorType. */
  uint32_t words;      /* A vkbench_words. */
  uint32_t first_word;
  uint32_t bytes;     /* Of a uniform block. */
  uint32_t cleared;   /* It is filled with zeros before this pass, in every run. */
  uint32_t format;    /* An image's VkFormat, */
  uint32_t view_type; /* and its VkImageViewType. */
  uint32_t filter;    /* A sampler's VkFilter, */
  uint32_t edge;      /* and its VkSamplerAddressMode. */
} vkbench_form;

/* One dispatch, which a barrier must follow, for reads and writes of all its buffers. */
typedef struct vkbench_pass {
  const uint32_t* spirv;
  size_t spirv_bytes;
  const char* entry;
  uint64_t pipeline_key;  /* Passes with equal keys can share a pipeline. */
  uint32_t subgroup_size; /* If not 0, require this size and full subgroups. */
  uint32_t binding_count;
  const vkbench_binding* bindings; /* 0, 1, ... of set 0. */
  const uint32_t* constant_ids;
  uint32_t constant_count;
  uint32_t constant_values[VKBENCH_MAX_CONSTANTS];
  uint32_t push_bytes;
  uint32_t push[VKBENCH_MAX_PUSH_WORDS]; /* The push constants, then the words of `forms`. */
  uint32_t groups[3];
  uint32_t word_count;       /* Of `push`. */
  const vkbench_form* forms; /* For each binding. NULL if all are plain storage buffers. */
  uint32_t reserved[4 - sizeof(void*) / 4];
} vkbench_pass;

/* Runs that may overlap each need their own. */
typedef struct vkbench_scratch {
  uint64_t bytes;
  uint32_t zeroed; /* It must be all zero when a run starts, and every whole run leaves it so. */
  uint32_t reserved;
} vkbench_scratch;

/* It may be copied. Its pointers hold until vkbench_close. */
typedef struct vkbench_plan {
  vkbench_match match;
  uint32_t table; /* Which of the paths answered. */
  const char* kernel;
  const char* config;     /* "ROWS=4 WG=128" */
  const char* tuned_case; /* Where the time and the error were measured. */
  const char* details;    /* JSON: the shaders' names and defines, and what the plan requires. */
  double median_us;
  double nmse;
  double worst_slowdown; /* Of a default, against the best of each device that was measured; otherwise 1. */
  uint32_t devices;      /* How many those were. */
  uint32_t is_f16;
  uint32_t overflows;       /* Always 0. */
  uint32_t weakly_verified; /* Its op has no reference: it was only compared with its default configuration. */
  int32_t in_place;         /* The source that must be one buffer with the result, or -1. */
  uint32_t overwritten;     /* Bit i is set if a run may change source i. */
  uint32_t scratch_count;
  uint32_t pass_count;
  vkbench_scratch scratch[VKBENCH_MAX_SCRATCH];
  vkbench_pass passes[VKBENCH_MAX_PASSES];
  uint32_t is_i8;
  /* What each buffer must hold at least. Tables of format 1 give 0. */
  uint32_t result_bytes;
  uint32_t source_bytes[VKBENCH_MAX_SOURCES];
  uint32_t reserved[2];
} vkbench_plan;

#endif /* VKBENCH_LOOKUP_TYPES, which an exported header has too */

typedef struct vkbench_tuning vkbench_tuning;

/* Opens tables for one device; paths are UTF-8. Among equally good matches the earlier table wins, so put the user's
 * before the one that you ship. The files stay open until vkbench_close. Update one by renaming a new file over it:
 * after a write in place, a case that is new to the handle may be VKBENCH_ERROR_DAMAGED until you reopen it. */
VKBENCH_API vkbench_status vkbench_open(const char* const* paths, size_t path_count, const vkbench_device* device,
                                        vkbench_tuning** tuning);

/* `case_text` is such as "MUL_MAT(type_a=nvfp4,m=4096,n=3,k=4096)". After VKBENCH_NO_MATCH, `plan` has only `details`.
 * The first use of a plan reads its shaders from the file. */
VKBENCH_API vkbench_status vkbench_lookup(const vkbench_tuning* tuning, const char* case_text, uint32_t flags,
                                          vkbench_plan* plan);

VKBENCH_API void vkbench_close(vkbench_tuning* tuning);

/* The cause of this thread's last error, or of its last VKBENCH_NO_MATCH. */
VKBENCH_API const char* vkbench_last_error(void);

/* "exact", "neighbour", "other_driver", "architecture" or "vendor". */
VKBENCH_API const char* vkbench_match_name(vkbench_match match);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using) */
#endif
