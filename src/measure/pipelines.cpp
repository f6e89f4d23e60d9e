#include "measure/pipelines.h"

#include "base/error.h"
#include "base/os.h"
#include "base/parallel.h"
#include "plan/reflect.h"

namespace vkb {

Pipelines::Pipelines(gpu::Device& device, size_t jobs)
    : device_(device), jobs_(jobs), disk_(user_cache_folder() / "pipelines") {}

Pipelines::Entry Pipelines::create(const Program& program) const {
  try {
    return {device_.create_pipeline(program, disk_), ""};
  } catch (const gpu::PipelineRefused& refusal) {
    return {nullptr, refusal.what()};
  }
}

void Pipelines::prepare(const std::vector<Plan>& plans) {
  std::vector<std::pair<const Program*, Entry*>> missing;
  for (const Plan& plan : plans) {
    for (const Pass& pass : plan.passes) {
      const auto [entry, is_new] = entries_.try_emplace(pass.program.key());
      if (is_new) missing.emplace_back(&pass.program, &entry->second);
    }
  }
  parallel_for(missing.size(), [&](size_t i) { *missing[i].second = create(*missing[i].first); }, jobs_);
}

gpu::Pipeline Pipelines::get(const Program& program) {
  const auto [entry, is_new] = entries_.try_emplace(program.key());
  if (is_new) entry->second = create(program);
  if (!entry->second.pipeline) throw gpu::PipelineRefused(entry->second.refusal);
  return entry->second.pipeline;
}

std::vector<Built> Pipelines::build(const std::vector<Plan>& plans) {
  std::vector<Built> found(plans.size());
  const auto ask = [&](size_t i) {
    try {
      for (const Pass& pass : plans[i].passes) found[i].passes.push_back(device_.statistics(pass.program, disk_));
    } catch (const gpu::PipelineRefused& refusal) {
      found[i] = {{Status::CompileError, refusal.what()}};
    }
  };
  parallel_for(plans.size(), ask, jobs_);
  return found;
}

gpu::Pipeline Pipelines::harness(const std::string& name, uint32_t bindings,
                                 const std::map<std::string, std::string>& defines, bool optional) {
  const std::string path = "shaders/harness/" + name + ".comp";
  Sources sources;
  add_shader(sources, path, read_embedded);
  const Compiled& compiled = compiler_.compile({&sources, path, sources.hash(), defines});
  if (optional && compiled.outcome.status == Status::Skipped) return nullptr;
  if (!compiled.outcome.ok()) throw environment_error("{} does not compile: {}", path, compiled.outcome.reason);
  Program program;
  program.spirv = compiled.spirv;
  if (defines.contains("SUBGROUP")) program.subgroup_size = static_cast<uint32_t>(std::stoul(defines.at("SUBGROUP")));
  program.binding_count = bindings;
  program.push_bytes = static_cast<uint32_t>(reflect(program).push_bytes);
  try {
    return get(program);
  } catch (const gpu::PipelineRefused& refusal) {
    if (optional) return nullptr;
    throw environment_error("{}: {}", path, refusal.what());
  }
}

}  // namespace vkb
