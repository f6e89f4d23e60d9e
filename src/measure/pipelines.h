#pragma once

#include <map>
#include <string>
#include <vector>

#include "measure/vulkan/device.h"
#include "plan/compiler.h"

namespace vkb {

// Every pipeline of a worker, created once however many cases and variants share it.
class Pipelines {
 public:
  Pipelines(gpu::Device& device, size_t jobs);

  void prepare(const std::vector<Plan>& plans);
  // Throws gpu::PipelineRefused.
  gpu::Pipeline get(const Program& program);
  std::vector<Built> build(const std::vector<Plan>& plans);
  // One of shaders/harness. Null if the compiler or the device lacks what it needs and it is `optional`.
  gpu::Pipeline harness(const std::string& name, uint32_t bindings,
                        const std::map<std::string, std::string>& defines = {}, bool optional = false);

 private:
  struct Entry {
    gpu::Pipeline pipeline;
    std::string refusal;
  };
  Entry create(const Program& program) const;

  gpu::Device& device_;
  size_t jobs_;
  DiskCache disk_;
  Compiler compiler_{Compiler::For::Harness};
  std::map<std::string, Entry> entries_;
};

}  // namespace vkb
