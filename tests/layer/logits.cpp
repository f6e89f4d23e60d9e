// Runs a model in llama.cpp on a prompt, a short batch and single tokens, and saves the logits of each:
//     logits MODEL OUTPUT [TOKENS [PROMPT BATCH]]
// FLASH_ATTENTION=f16 or q8_0 switches that on, with a cache of this type.
// It does so twice and keeps the second, by when the layer has checked its substitutes.
#include <llama.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

int main(int count, char** arguments) {
  if (count < 3) return 2;
  llama_log_set(
      [](ggml_log_level level, const char* text, void*) {
        if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
      },
      nullptr);
  ggml_backend_load_all();
  llama_model_params placement = llama_model_default_params();
  placement.n_gpu_layers = 1000;
  llama_model* model = llama_model_load_from_file(arguments[1], placement);
  if (!model) return 1;
  llama_context_params sizes = llama_context_default_params();
  sizes.n_ctx = 1024;
  // Otherwise no SOFT_MAX runs.
  const char* cache = std::getenv("FLASH_ATTENTION");
  sizes.flash_attn_type = cache ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
  if (cache && std::string(cache) == "q8_0") sizes.type_k = sizes.type_v = GGML_TYPE_Q8_0;
  llama_context* context = llama_init_from_model(model, sizes);
  if (!context) return 1;
  const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
  std::vector<int> batches{12, 4};
  if (count > 5) batches = {std::stoi(arguments[4]), std::stoi(arguments[5])};
  batches.resize(batches.size() + (count > 3 ? std::stoi(arguments[3]) : 32), 1);

  std::vector<float> logits;
  for (int round = 0; round < 2; ++round) {
    llama_memory_clear(llama_get_memory(context), true);
    logits.clear();
    int position = 0;
    for (const int size : batches) {
      std::vector<llama_token> tokens(size);
      for (llama_token& token : tokens) token = (position++ * 37 + 11) % vocabulary;
      if (llama_decode(context, llama_batch_get_one(tokens.data(), size)) != 0) return 1;
      const float* last = llama_get_logits_ith(context, -1);
      logits.insert(logits.end(), last, last + vocabulary);
    }
  }
  llama_free(context);
  llama_model_free(model);
  std::ofstream output(arguments[2], std::ios::binary);
  output.write(reinterpret_cast<const char*>(logits.data()),
               static_cast<std::streamsize>(logits.size() * sizeof(float)));
  return output.flush() ? 0 : 1;
}
