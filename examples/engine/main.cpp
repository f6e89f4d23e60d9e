// A small engine in plain Vulkan that has no shaders of its own: a tuning table gives it all of them.
#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include "layer.h"

namespace {

constexpr const char* kUsage =
    "usage: engine TABLE [--f16] [--time] JOB...\n"
    "  layer TOKENS HEADS CLASSES   products, attention, a product and the loss, each on the last one's result\n"
    "  product M N K\n"
    "  attention HEADS TOKENS SEQUENCES\n"
    "  loss CLASSES ROWS";

void run_layer(Layer& layer, size_t tokens, size_t heads, size_t classes) {
  const size_t width = heads * Layer::kHeadSize;
  const Gpu::Buffer x = layer.random_tensor(width * tokens, -1, 1);
  const std::vector kvq{layer.product(width, tokens, width, x), layer.product(width, tokens, width, x),
                        layer.product(width, tokens, width, x)};
  const Gpu::Buffer mixed = layer.attention(heads, tokens, 1, kvq);
  layer.loss(classes, tokens, layer.product(classes, tokens, width, mixed));
}

// Returns how many words the job took.
size_t run_job(Layer& layer, const std::vector<std::string>& words, size_t first) {
  const std::string& job = words[first];
  const size_t count = job == "loss" ? 2 : 3;
  std::array<size_t, 3> sizes{};
  for (size_t i = 0; i < count; ++i) {
    if (first + 1 + i < words.size()) sizes[i] = std::strtoul(words[first + 1 + i].c_str(), nullptr, 10);
    if (sizes[i] == 0 || sizes[i] > 1 << 20) throw std::runtime_error(kUsage);
  }
  const auto [a, b, c] = sizes;
  if (job == "layer") {
    run_layer(layer, a, b, c);
  } else if (job == "product") {
    layer.product(a, b, c, layer.random_tensor(b * c, -1, 1));
  } else if (job == "attention") {
    const size_t values = a * b * c * Layer::kHeadSize;
    layer.attention(
        a, b, c,
        {layer.random_tensor(values, -1, 1), layer.random_tensor(values, -1, 1), layer.random_tensor(values, -1, 1)});
  } else if (job == "loss") {
    layer.loss(a, b, layer.random_tensor(a * b, -3, 3));
  } else {
    throw std::runtime_error(kUsage);
  }
  return count + 1;
}

bool run(const std::vector<std::string>& words) {
  size_t next = 2;
  const auto accept = [&](const char* flag) {
    const bool given = next < words.size() && words[next] == flag;
    if (given) ++next;
    return given;
  };
  // The launcher clears the scratch that a plan marks as zeroed.
  const uint32_t flags = VKBENCH_ALLOW_ZEROED_SCRATCH | (accept("--f16") ? VKBENCH_ALLOW_F16 : 0);
  const bool timed = accept("--time");
  if (next >= words.size()) throw std::runtime_error(kUsage);

  Gpu gpu;
  const char* table = words[1].c_str();
  vkbench_tuning* opened = nullptr;
  if (vkbench_open(&table, 1, &gpu.description(), &opened) != VKBENCH_OK)
    throw std::runtime_error(vkbench_last_error());
  const std::unique_ptr<vkbench_tuning, void (*)(vkbench_tuning*)> tuning(opened, vkbench_close);
  Layer layer(gpu, tuning.get(), flags, timed);
  while (next < words.size()) next += run_job(layer, words, next);
  return layer.all_right();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv, argv + argc}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
