// An engine for tests/kernels/every_form.toml: forms_user TABLE WIDTH. It prints what is wrong, or "right".
#include <cstdio>
#include <numeric>
#include <string>

#include "gpu.h"

namespace {

const char* run_case(Gpu& gpu, const vkbench_tuning* tuning, uint32_t width) {
  const std::string shape = "EVERY_FORM(width=" + std::to_string(width) + ")";
  vkbench_plan plan;
  if (vkbench_lookup(tuning, shape.c_str(), 0, &plan) != VKBENCH_NO_MATCH) return "it was served unasked";
  if (vkbench_lookup(tuning, shape.c_str(), VKBENCH_ALLOW_FORMS, &plan) != VKBENCH_OK) return vkbench_last_error();

  std::vector<float> values(size_t{width} * 2);
  std::iota(values.begin(), values.end(), 0.0F);
  const Gpu::Buffer texels = gpu.upload(values.data(), values.size() * sizeof(float));
  const Gpu::Buffer result = gpu.allocate(texels.bytes);
  // Twice as long as its tensor, and only that may be cleared.
  const std::vector<float> stale{5, 6};
  const Gpu::Buffer count = gpu.upload(stale.data(), 2 * sizeof(float));
  std::vector<vkbench_operand> sources(3, {texels.whole(), VK_NULL_HANDLE, VK_NULL_HANDLE});
  sources[2].buffer = count.whole();
  const vkbench_operand target{result.whole(), VK_NULL_HANDLE, VK_NULL_HANDLE};
  vkbench_launcher& launcher = gpu.launcher();
  vkbench_bound bound;
  if (vkbench_bind_operands(&launcher, &plan, sources.data(), 3, target, &bound) == VK_SUCCESS)
    return "a buffer passed for an image";

  const vkbench_form& form = plan.passes[0].forms[0];
  const VkImageCreateInfo create = vkbench_describe_image(&form, plan.passes[0].push, vkbench_image_usage(&form));
  VkDeviceMemory memory = VK_NULL_HANDLE;
  vkbench_operand& image = sources[0] = {};
  vkbench_create_image(&launcher.vk, &launcher.memory, &create, VK_IMAGE_VIEW_TYPE_2D, &image, &memory);
  gpu.submit([&] {
    const VkBufferImageCopy whole{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, create.extent};
    vkbench_start_image(&launcher.vk, gpu.commands(), image.image);
    vkCmdCopyBufferToImage(gpu.commands(), texels.handle, image.image, VK_IMAGE_LAYOUT_GENERAL, 1, &whole);
  });
  if (vkbench_bind_operands(&launcher, &plan, sources.data(), 3, target, &bound) != VK_SUCCESS)
    return "it was not bound";
  gpu.run(bound, 3);
  vkbench_unbind(&bound);
  vkDestroyImageView(launcher.vk.device, image.view, nullptr);
  vkDestroyImage(launcher.vk.device, image.image, nullptr);
  vkFreeMemory(launcher.vk.device, memory, nullptr);

  const std::vector<float> sums = gpu.download(result);
  for (size_t i = 0; i < values.size(); ++i) {
    if (sums[i] != 3 * values[i] + values[i] + 1) return "dst is wrong";
  }
  const std::vector<float> counted = gpu.download(count);
  uint32_t elements = 0;
  memcpy(&elements, counted.data(), sizeof elements);
  return elements == values.size() && counted[1] == stale[1] ? "right" : "dst1 is wrong";
}

}  // namespace

int main(int count, char** arguments) {
  try {
    Gpu gpu;
    vkbench_tuning* tuning = nullptr;
    if (count != 3 || vkbench_open(arguments + 1, 1, &gpu.description(), &tuning) != VKBENCH_OK) return 2;
    std::puts(run_case(gpu, tuning, static_cast<uint32_t>(std::stoul(arguments[2]))));
    vkbench_close(tuning);
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}
