#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vkb::test {

inline constexpr uint32_t kF32Id = 0;
inline constexpr uint32_t kQ8Id = 8;
inline constexpr uint32_t kUnknownId = 200;
inline constexpr uint32_t kNvfp4Id = 40;

// Writes the header of a GGUF file.
class Model {
 public:
  Model& integer(const std::string& key, uint32_t value) { return add_key(key, 4, bytes_of(value)); }
  Model& real(const std::string& key, float value) { return add_key(key, 6, bytes_of(value)); }
  Model& text(const std::string& key, const std::string& value) { return add_key(key, 8, string_of(value)); }
  Model& vocabulary(uint64_t words) {
    std::string value = bytes_of(uint32_t{8}) + bytes_of(words);
    for (uint64_t i = 0; i < words; ++i) value += string_of("word");
    return add_key("tokenizer.ggml.tokens", 9, value);
  }
  Model& tensor(const std::string& name, uint32_t type, const std::vector<uint64_t>& ne) {
    ++tensor_count_;
    tensors_ += string_of(name) + bytes_of(static_cast<uint32_t>(ne.size()));
    for (const uint64_t extent : ne) tensors_ += bytes_of(extent);
    tensors_ += bytes_of(type) + bytes_of(uint64_t{0});
    return *this;
  }
  std::string bytes() const {
    return "GGUF" + bytes_of(uint32_t{3}) + bytes_of(tensor_count_) + bytes_of(key_count_) + keys_ + tensors_;
  }

 private:
  template <class Number>
  static std::string bytes_of(Number value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
  }
  static std::string string_of(const std::string& text) { return bytes_of(uint64_t{text.size()}) + text; }
  Model& add_key(const std::string& key, uint32_t type, const std::string& value) {
    ++key_count_;
    keys_ += string_of(key) + bytes_of(type) + value;
    return *this;
  }

  uint64_t key_count_ = 0;
  uint64_t tensor_count_ = 0;
  std::string keys_;
  std::string tensors_;
};

inline Model toy_model() { return Model().text("general.architecture", "toy").integer("toy.expert_used_count", 2); }

}  // namespace vkb::test
