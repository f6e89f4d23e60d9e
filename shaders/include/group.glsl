// Who an invocation is. WG, the threads in a workgroup, has no default, since it may be a constant and no macro.
#ifndef SUBGROUP
#define SUBGROUP 0  // The subgroup size that the pass requires, or 0 to use no subgroup operations.
#endif
#ifndef DEVICE_IS_CPU
#define DEVICE_IS_CPU 0  // vkbench sets it, from the device.
#endif

#extension GL_EXT_control_flow_attributes : require
#if SUBGROUP > 0
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#endif

layout(local_size_x = WG) in;

// For a pass whose `groups` is one count. That may be rounded up, so test the result against the count.
uint group_index() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

// Neighbouring indices are neighbouring lanes, which gl_LocalInvocationID does not promise.
uint thread_index() {
#if SUBGROUP > 0
  return gl_SubgroupID * SUBGROUP + gl_SubgroupInvocationID;
#else
  return gl_LocalInvocationID.x;
#endif
}

#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// Runs the statement that follows with `index` at 0 to count - 1, unrolled.
#define UNROLLED(index, count) [[unroll]] for (uint index = 0; index < (count); ++index)

// The same for a loop with a large body, which lavapipe would take many seconds to compile unrolled.
#if DEVICE_IS_CPU
#define UNROLLED_ON_GPU(index, count) [[dont_unroll]] for (uint index = 0; index < (count); ++index)
#else
#define UNROLLED_ON_GPU UNROLLED
#endif
