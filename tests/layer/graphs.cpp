// Runs, in ggml's Vulkan backend, the ops that the test models lack, and saves their results in parts of one size:
//     graphs OUTPUT ops|chains|siblings|many
// With `chains` it runs norms and gates before products instead, some of them with buffers that overlap. With
// `siblings` it takes several products of one input, and with `many` one op 200 times.
#include <ggml-alloc.h>
#include <ggml-backend.h>

#include <fstream>
#include <map>
#include <random>
#include <string_view>
#include <vector>

namespace {

constexpr int64_t kSize = 64;
constexpr int64_t kHeads = 2;
constexpr int64_t kTokens = 5;
constexpr size_t kPartFloats = 1 << 14;

std::vector<ggml_tensor*> ops_in(ggml_context* context) {
  const auto tensor = [&](int64_t n0, int64_t n1 = 1, int64_t n2 = 1) {
    return ggml_new_tensor_3d(context, GGML_TYPE_F32, n0, n1, n2);
  };
  const auto vectors = [&] { return tensor(kSize, kHeads, kTokens); };
  const auto state = [&] { return tensor(kSize * kSize * kHeads); };
  ggml_tensor* weights = ggml_new_tensor_2d(context, GGML_TYPE_Q8_0, 256, 64);
  const auto product_of_halves = [&](size_t offset) {
    return ggml_mul_mat(context, weights,
                        ggml_cast(context, ggml_view_1d(context, tensor(512), 256, offset), GGML_TYPE_F16));
  };
  return {ggml_rwkv_wkv6(context, vectors(), vectors(), vectors(), tensor(kSize, kHeads), vectors(), state()),
          ggml_rwkv_wkv7(context, vectors(), vectors(), vectors(), vectors(), vectors(), vectors(), state()),
          ggml_gated_delta_net(context, vectors(), vectors(), vectors(), tensor(1, kHeads, kTokens),
                               tensor(1, kHeads, kTokens), state()),
          ggml_sum_rows(context, tensor(300, 7)),
          product_of_halves(0),
          product_of_halves(sizeof(float))};
}

// The products are told apart by their rows.
std::vector<ggml_tensor*> chains_in(ggml_context* context) {
  const auto vector = [&] { return ggml_new_tensor_1d(context, GGML_TYPE_F32, 256); };
  const auto product = [&](int64_t rows, ggml_tensor* x) {
    return ggml_mul_mat(context, ggml_new_tensor_2d(context, GGML_TYPE_Q8_0, 256, rows), x);
  };
  const auto norm = [&](ggml_tensor* x) { return ggml_mul(context, ggml_rms_norm(context, x, 1e-5F), vector()); };
  // Each chain starts from the end of the last, so that barriers stand between all dispatches.
  const auto after = [&](ggml_tensor* last) {
    return ggml_add(context, ggml_repeat(context, last, vector()), vector());
  };
  const auto lay_over = [](ggml_tensor* result, ggml_tensor* other) {
    result->view_src = other;
    return result;
  };

  ggml_tensor* normed = norm(after(vector()));
  ggml_tensor* plain = product(64, normed);
  ggml_tensor* gated = product(32, ggml_swiglu_split(context, after(plain), vector()));
  ggml_tensor* source = after(gated);
  ggml_tensor* over_source = lay_over(product(128, norm(source)), source);
  ggml_tensor* overwritten = after(over_source);
  ggml_tensor* after_in_place = product(16, lay_over(norm(overwritten), overwritten));
  return {normed, plain, gated, over_source, after_in_place};
}

// Three products of one input, one of it after a sum has been written over it, and one of another.
std::vector<ggml_tensor*> siblings_in(ggml_context* context) {
  const auto columns = [&] { return ggml_new_tensor_2d(context, GGML_TYPE_F32, 256, 16); };
  const auto product = [&](int64_t rows, ggml_tensor* x) {
    return ggml_mul_mat(context, ggml_new_tensor_2d(context, GGML_TYPE_Q8_0, 256, rows), x);
  };
  ggml_tensor* input = ggml_add(context, columns(), columns());
  ggml_tensor* last = product(256, input);
  return {product(64, input), product(64, input), last, product(64, ggml_add_inplace(context, input, last)),
          product(64, ggml_add(context, columns(), columns())),
          // ggml begins a command buffer after each fortieth of the weights.
          product(kPartFloats, ggml_new_tensor_1d(context, GGML_TYPE_F32, 256))};
}

// More than ggml puts into one command buffer.
std::vector<ggml_tensor*> many_in(ggml_context* context) {
  ggml_tensor* input = ggml_new_tensor_2d(context, GGML_TYPE_F32, 300, 7);
  std::vector<ggml_tensor*> results(200);
  for (ggml_tensor*& result : results) result = ggml_sum_rows(context, input);
  return results;
}

void fill(ggml_tensor* input, std::mt19937& random) {
  std::vector<float> values(ggml_nelements(input));
  for (float& value : values) value = std::uniform_real_distribution(-0.2F, 0.2F)(random);
  std::vector<char> bytes(ggml_nbytes(input));
  ggml_quantize_chunk(input->type, values.data(), bytes.data(), 0, ggml_nrows(input), input->ne[0], nullptr);
  ggml_backend_tensor_set(input, bytes.data(), 0, bytes.size());
}

}  // namespace

int main(int count, char** arguments) {
  ggml_backend_load_all();
  ggml_backend_t backend = ggml_backend_init_by_name("Vulkan0", nullptr);
  const std::map<std::string_view, decltype(&ops_in)> kinds{
      {"ops", ops_in}, {"chains", chains_in}, {"siblings", siblings_in}, {"many", many_in}};
  if (count != 3 || !kinds.contains(arguments[2]) || !backend) return 2;
  ggml_context* context = ggml_init({1 << 20, nullptr, true});
  const std::vector<ggml_tensor*> results = kinds.find(arguments[2])->second(context);
  ggml_cgraph* graph = ggml_new_graph(context);
  for (ggml_tensor* result : results) ggml_build_forward_expand(graph, result);
  ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(context, backend);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs are compared.
  for (int round = 0; round < 4; ++round) {
    for (ggml_tensor* input = ggml_get_first_tensor(context); input; input = ggml_get_next_tensor(context, input)) {
      if (input->op == GGML_OP_NONE) fill(input, random);
    }
    if (ggml_backend_graph_compute(backend, graph) != GGML_STATUS_SUCCESS) return 1;
  }
  std::ofstream output(arguments[1], std::ios::binary);
  for (const ggml_tensor* result : results) {
    std::vector<char> part(kPartFloats * sizeof(float));
    ggml_backend_tensor_get(result, part.data(), 0, ggml_nbytes(result));
    output.write(part.data(), std::ssize(part));
  }
  ggml_backend_buffer_free(buffer);
  ggml_free(context);
  ggml_backend_free(backend);
  return output.flush() ? 0 : 1;
}
