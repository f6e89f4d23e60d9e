#include "layer.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <thread>

namespace {

using std::to_string;

// 64 weights: a scale for each 16, and 4-bit floats whose two nibbles in a byte are eight weights apart.
struct Nvfp4Block {
  std::array<uint8_t, 4> scales;
  std::array<uint8_t, 32> codes;

  double weight(size_t index) const {
    constexpr std::array magnitudes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
    const int scale = scales[index / 16];
    const int code = codes[index / 16 * 8 + index % 8] >> (index % 16 / 8 * 4) & 15;
    return std::ldexp(8 + scale % 8, scale / 8 - 10) * magnitudes[code % 8] * (code < 8 ? 1 : -1);
  }
};

}  // namespace

Gpu::Buffer Layer::random_tensor(size_t values, float low, float high) {
  std::vector<float> tensor(values);
  for (float& value : tensor) value = std::uniform_real_distribution(low, high)(random_);
  return gpu_.upload(tensor.data(), values * sizeof(float));
}

Gpu::Buffer Layer::product(size_t m, size_t n, size_t k, const Gpu::Buffer& x) {
  if (k % 64 != 0) throw std::runtime_error("a row of NVFP4 weights is a multiple of 64 long, not " + to_string(k));
  std::vector<Nvfp4Block> weights(m * k / 64);
  for (Nvfp4Block& block : weights) {
    // From 1/64 to 1/16: all normal numbers.
    for (uint8_t& scale : block.scales) scale = static_cast<uint8_t>(8 + random_() % 16);
    for (uint8_t& pair : block.codes) pair = static_cast<uint8_t>(random_() >> 8);
  }
  const std::vector<float> columns = gpu_.download(x);
  std::vector<Expected> expected;
  // All of a small result, and a few thousand values of a large one, its last among them.
  const size_t stride = m * n / 4096 | 1;
  for (size_t index = (m * n - 1) % stride; index < m * n; index += stride) {
    double sum = 0;
    for (size_t i = 0; i < k; ++i) sum += weights[(index % m * k + i) / 64].weight(i % 64) * columns[index / m * k + i];
    expected.push_back({index, sum});
  }
  return run("MUL_MAT(type_a=nvfp4,m=" + to_string(m) + ",n=" + to_string(n) + ",k=" + to_string(k) + ")",
             {gpu_.upload(weights.data(), weights.size() * sizeof(Nvfp4Block)), x}, m * n, expected, 1e-6);
}

Gpu::Buffer Layer::attention(size_t heads, size_t tokens, size_t sequences, const std::vector<Gpu::Buffer>& kvq) {
  constexpr size_t size = kHeadSize;
  const size_t outputs = size * heads * tokens * sequences;
  const size_t states = size * size * heads * sequences;
  const std::vector<Gpu::Buffer> sources{kvq.at(0), kvq.at(1), kvq.at(2), random_tensor(outputs, 0.5F, 1),
                                         random_tensor(states, -1, 1)};
  std::vector<std::vector<float>> host;
  for (const Gpu::Buffer& source : sources) host.push_back(gpu_.download(source));
  std::vector<Expected> expected;
  for (size_t column = 0; column < size * heads * sequences; ++column) {
    const size_t pair = column / size;
    const size_t j = column % size;
    std::array<double, size> state{};
    for (size_t i = 0; i < size; ++i) state[i] = host[4][(pair * size + i) * size + j];
    for (size_t token = 0; token < tokens; ++token) {
      const size_t at = ((pair / heads * tokens + token) * heads + pair % heads) * size;
      double y = 0;
      for (size_t i = 0; i < size; ++i) {
        state[i] = host[3][at + i] * state[i] + double{host[0][at + i]} * host[1][at + j];
        y += host[2][at + i] * state[i];
      }
      expected.push_back({at + j, y / std::sqrt(size)});
    }
    for (size_t i = 0; i < size; ++i) expected.push_back({outputs + (pair * size + i) * size + j, state[i]});
  }
  return run("GATED_LINEAR_ATTN(head_count=" + to_string(heads) + ",head_size=64,n_seq_tokens=" + to_string(tokens) +
                 ",n_seqs=" + to_string(sequences) + ")",
             sources, outputs + states, expected, 1e-7);
}

void Layer::loss(size_t classes, size_t rows, const Gpu::Buffer& logits) {
  const Gpu::Buffer labels = random_tensor(classes * rows, 0, 2 / static_cast<float>(classes));
  const std::vector<float> x = gpu_.download(logits);
  const std::vector<float> p = gpu_.download(labels);
  double total = 0;
  for (size_t first = 0; first < classes * rows; first += classes) {
    const double peak = *std::max_element(&x[first], &x[first] + classes);
    double sum = 0;
    for (size_t i = first; i < first + classes; ++i) sum += std::exp(x[i] - peak);
    const double normaliser = peak + std::log(sum);
    for (size_t i = first; i < first + classes; ++i) total += p[i] * (normaliser - x[i]);
  }
  run("CROSS_ENTROPY_LOSS(ne=[" + to_string(classes) + "," + to_string(rows) + ",1,1])", {logits, labels}, 1,
      {{0, total / static_cast<double>(rows)}}, 1e-7);
}

Gpu::Buffer Layer::run(const std::string& case_text, const std::vector<Gpu::Buffer>& sources, size_t result_values,
                       const std::vector<Expected>& expected, double most_nmse) {
  vkbench_plan plan;
  const vkbench_status status = vkbench_lookup(tuning_, case_text.c_str(), flags_, &plan);
  // A real engine would use a kernel of its own here.
  if (status == VKBENCH_NO_MATCH)
    throw std::runtime_error("the table has no plan for " + case_text + ": " + plan.details);
  if (status != VKBENCH_OK) throw std::runtime_error(vkbench_last_error());

  const Gpu::Buffer result = gpu_.allocate(result_values * sizeof(float));
  std::vector<VkDescriptorBufferInfo> ranges;
  for (const Gpu::Buffer& source : sources) ranges.push_back(source.whole());
  vkbench_bound bound;
  if (vkbench_bind(&gpu_.launcher(), &plan, ranges.data(), ranges.size(), result.whole(), &bound) != VK_SUCCESS)
    throw std::runtime_error(gpu_.launcher().error ? gpu_.launcher().error : "the device refused the plan");
  gpu_.run(bound);
  const std::vector<float> values = gpu_.download(result);
  double error = 0;
  double energy = 0;
  for (const auto& [index, value] : expected) {
    error += (values[index] - value) * (values[index] - value);
    energy += value * value;
  }
  const bool right = error / energy <= (plan.is_f16 != 0 ? 5e-4 : most_nmse);
  all_right_ = all_right_ && right;
  std::printf("%s: %s, NMSE %.1e, %s match, %s %s", case_text.c_str(), right ? "right" : "WRONG", error / energy,
              vkbench_match_name(plan.match), plan.kernel, plan.config);
  if (timed_) std::printf(", %.2f us; the table has %.2f us at its tuned shape", median_us(bound), plan.median_us);
  std::printf("\n");
  vkbench_unbind(&bound);
  return result;
}

// An idle GPU lowers its clock, and so does one at full power for long; hence the work first, and the pauses.
double Layer::median_us(vkbench_bound& bound) {
  using namespace std::chrono_literals;
  uint32_t batch = 1;
  const auto sample = [&] {
    const double time_us = gpu_.run(bound, batch);
    batch = static_cast<uint32_t>(std::clamp(1000 / time_us, 2.0, 1000.0));
    return time_us;
  };
  for (const auto end = std::chrono::steady_clock::now() + 700ms; std::chrono::steady_clock::now() < end;) sample();
  std::array<double, 21> samples{};
  for (double& time_us : samples) {
    std::this_thread::sleep_for(5ms);
    time_us = sample();
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}
