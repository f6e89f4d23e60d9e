#include <algorithm>

#include "base/embedded.h"
#include "base/error.h"
#include "base/file_claims.h"
#include "base/files.h"
#include "plan/manifest.h"
#include "plan/own_ops.h"

namespace vkb {
namespace {

constexpr std::string_view kEngineFolder = "configs/engines/";
constexpr std::string_view kPartsFolder = "configs/parts/";

// Other processes read these, and know nothing of what this one is to write.
void claim_reference_files(const OpDefinition& op) {
  for (const OpDefinition::Sample& sample : op.samples) {
    claim_file(sample.folder / "case.txt", FileUse::Input);
    for (const std::string& name : op.sample_files()) claim_file(sample.folder / name, FileUse::Input);
  }
  for (const auto& command : {op.command, op.generator}) {
    if (!command || !command->on_disk) continue;
    for (const std::string& word : command->words) claim_file(command->folder / word, FileUse::Input);
  }
}

KernelPtr read_kernel(Sources sources, FileReader read) {
  Manifest manifest = read_manifest(std::move(sources), std::move(read));
  if (manifest.own_op) claim_reference_files(*manifest.own_op);
  auto kernel = std::make_shared<const Kernel>(std::move(manifest.kernel));
  if (manifest.own_op) register_own_op(kernel, std::move(*manifest.own_op));
  return kernel;
}

struct EngineManifest {
  std::string path;
  std::string engine;
  std::string name;  // configs/engines/ggml/sum_rows.toml is ggml_sum_rows.
};

std::vector<EngineManifest> engine_manifests() {
  std::vector<EngineManifest> found;
  for (const auto& [path, content] : embedded_files()) {
    if (!path.starts_with(kEngineFolder) || !path.ends_with(".toml")) continue;
    // The layer's rules lie beside the engines' folders.
    if (path.find('/', kEngineFolder.size()) == std::string_view::npos) continue;
    const std::string engine = std::filesystem::path(path).parent_path().filename().string();
    found.push_back({std::string(path), engine, engine + "_" + std::filesystem::path(path).stem().string()});
  }
  return found;
}

}  // namespace

KernelPtr load_kernel(const std::filesystem::path& manifest, const PathVariables& variables) {
  const std::filesystem::path folder = manifest.parent_path();
  return read_kernel({manifest.filename().string(), {}, folder, true}, [&](const std::string& path) {
    if (path.starts_with('<')) return read_embedded(path);
    return read_source_file(path.starts_with('$') ? resolve_path(path, variables) : folder / path);
  });
}

KernelPtr load_kernel(const Sources& stored) {
  return read_kernel({stored.manifest, {}, stored.folder, stored.on_disk}, [&](const std::string& path) {
    const auto file = stored.files.find(path);
    if (file == stored.files.end()) throw MissingFile("the stored kernel lacks " + path);
    return file->second;
  });
}

std::vector<KernelPtr> engine_kernels(const std::string& name, const PathVariables& variables) {
  std::vector<KernelPtr> kernels;
  for (const EngineManifest& manifest : engine_manifests()) {
    if (name != manifest.name && name != manifest.engine) continue;
    kernels.push_back(read_kernel({manifest.path, {}}, [&](const std::string& path) {
      return path.starts_with('$') ? read_source_file(resolve_path(path, variables)) : read_embedded(path);
    }));
  }
  return kernels;
}

std::vector<std::string> engine_kernel_names() {
  std::vector<std::string> names;
  for (const EngineManifest& manifest : engine_manifests()) {
    if (std::ranges::count(names, manifest.engine) == 0) names.push_back(manifest.engine);
    names.push_back(manifest.name);
  }
  return names;
}

const std::vector<KernelPtr>& builtin_kernels() {
  static const std::vector<KernelPtr> kernels = [] {
    std::vector<KernelPtr> found;
    for (const auto& [path, content] : embedded_files()) {
      if (!path.starts_with("configs/") || path.starts_with(kEngineFolder) || path.starts_with(kPartsFolder) ||
          !path.ends_with(".toml"))
        continue;
      found.push_back(read_kernel({std::string(path), {}}, read_embedded));
    }
    std::ranges::stable_sort(found, {},
                             [](const KernelPtr& kernel) { return std::pair(kernel->op, !kernel->baseline); });
    return found;
  }();
  return kernels;
}

}  // namespace vkb
