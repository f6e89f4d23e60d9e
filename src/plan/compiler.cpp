#include "plan/compiler.h"

#include "base/hash.h"
#include "base/os.h"
#include "plan/compile_command.h"
#include "plan/glsl.h"

namespace vkb {

Compiler::Compiler(For shaders) : shaders_(shaders), disk_(user_cache_folder() / "spirv") {}

const std::string& Compiler::version() { return glsl_compiler_version(); }

const Compiled& Compiler::compile(const CompileJob& job) {
  Hasher hasher;
  hasher.add(version()).add(job.source_hash).add(job.optimize ? "-O" : "").add(job.vulkan13 ? "1.3" : "1.2");
  for (const auto& [name, value] : job.defines) hasher.add(name).add(value);
  const std::string key = hasher.hex();

  std::unique_lock lock(mutex_);
  auto& slot = jobs_[key];
  if (!slot.valid()) slot = std::async(std::launch::deferred, [this, job, key] { return load_or_compile(job, key); });
  const std::shared_future<Compiled> result = slot;
  lock.unlock();
  return result.get();
}

Compiled Compiler::load_or_compile(const CompileJob& job, const std::string& key) {
  const bool has_command = job.pass && job.pass->compile;
  if (is_spirv_path(job.shader) && !has_command) return {{}, spirv_words(job.sources->files.at(job.shader))};
  if (const auto cached = disk_.get(key)) {
    pool_.note_cached(job);
    return {{}, spirv_words(*cached)};
  }
  const bool is_bounded = shaders_ == For::Kernels && !compiler_settings().program.empty();
  Compiled result = has_command  ? compile_by_command(job, compiler_settings().timeout_seconds)
                    : is_bounded ? pool_.compile(job)
                                 : compile_glsl(job);
  if (result.outcome.ok()) disk_.put(key, spirv_bytes(result.spirv));
  return result;
}

}  // namespace vkb
