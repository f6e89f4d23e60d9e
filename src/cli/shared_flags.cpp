#include "cli/shared_flags.h"

#include "base/file_claims.h"
#include "base/text.h"
#include "history/steps.h"
#include "ops/registry.h"
#include "store/schema.h"

namespace vkb {

void declare_database(Flags& flags, std::string& path) {
  flags.text("--db", "FILE", path, "The results database (default: VKBENCH_DB, else in the user's data folder)");
}

void declare_output(Flags& flags, const OutputOption& option, std::string& path, const std::string& database) {
  flags.text(option.name, option.hint, path, option.help, option.required);
  flags.when_parsed([&path, &database, option] {
    claim_file(path, FileUse::Output);
    if (!is_sqlite_file(path) || (option.may_be_table && is_table_file(path))) return;
    // It has the better message, if this is the command's own.
    claim_database(database);
    throw input_error("{} {} is a database, and was left as it is; name another file", option.name, path);
  });
}

void declare(Flags& flags, CommonOptions& options, const std::string& precision_default) {
  flags.text(
      "--device", "INDEX|NAME", options.device,
      "By index or part of its name; run, verify and bench also take 'all' (default: the best GPU, else the CPU)");
  declare_database(flags, options.database);
  flags.text("--precision", "f32|f16|i8", options.precision_name,
             fmt::format("The precision class (default: {})", precision_default));
  flags.toggle("--json", options.json, "Print JSON");
}

void declare_timeout(Flags& flags, CommonOptions& options, const std::string& help) {
  flags.text("--timeout", "DURATION", options.timeout, help);
  flags.when_parsed([&options] {
    if (!options.timeout.empty()) compiler_settings().timeout_seconds = options.timeout_seconds();
  });
}

void declare_seed(Flags& flags, CommonOptions& options) {
  flags.number("--seed", options.seed, 0, INT64_MAX, "Of the inputs and the search (default: 1)");
}

void declare_cache(Flags& flags, CommonOptions& options) {
  flags.text("--cache", "warm|cold", options.cache,
             "Whether the tensors are in the GPU's cache when a run starts (default: warm)");
}

void declare_engine_worker(Flags& flags, CommonOptions& options) {
  declare_timeout(flags, options, "When a variant or its compiler counts as hung (default: 10s; 60s to run on a CPU)");
  flags.number("--jobs", options.jobs, 1, 1024, "Threads that compile (default: all cores)");
}

void declare_worker(Flags& flags, CommonOptions& options) {
  declare_engine_worker(flags, options);
  flags.text("--hide", "FEATURE[,FEATURE]", options.hidden,
             "Treat the GPU as another that lacks coopmat, coopmat2, float16, integer_dot, f16_denormals, "
             "subgroup_size_control or vendor_kernels");
  flags.when_parsed([&options] {
    if (!options.hidden.empty()) hidden_features() = split_outside_brackets(lower(options.hidden), ',');
    DeviceInfo().hide(hidden_features());
  });
}

void declare(Flags& flags, CaseOptions& options, const std::string& suite_default) {
  flags.texts("--op", "NAME[,NAME]", options.ops, "The suite's cases of these ops, or a workload's");
  flags.toggle("--all", options.all, "The suite's cases of every op");
  flags.texts("--case", "STRING", options.case_texts,
              "A case as test-backend-ops writes it; {1,2} or {64..4096*2} makes a series");
  flags.text("--suite", "NAME", options.suite,
             fmt::format("{} (default: {})", join(suite_names(), ", "), suite_default));
  flags.texts("--workload", "FILE", options.workload_files,
              "A list of cases, test-backend-ops's output or --test-file, a GGML_VK_PERF_LOGGER log, or a GGUF model");
  flags.text("--tokens", "N[,N]", options.tokens, "The token counts at which a GGUF model runs (default: 1,8,32,512)");
  flags.text("--ggml-header", "FILE", options.ggml_header, "The ggml.h whose op numbers a --test-file uses");
  // They may be read only once the database is open.
  flags.when_parsed([&options] {
    for (const std::string& file : options.workload_files) claim_file(file, FileUse::Input);
    claim_file(options.ggml_header, FileUse::Input);
  });
}

void declare(Flags& flags, KernelOptions& options) {
  flags.texts("--kernel", "NAME|FILE.toml", options.names,
              "Only these kernels; 'builtin' stands for all built-in ones, and 'ggml' for ggml's");
  flags.texts("--set", "PARAM=V1,V2", options.settings, "Try these values of a parameter instead of the manifest's");
  flags.texts("--path", "NAME=FOLDER", options.paths, "What ${NAME} stands for in a manifest, such as GGML_BUILD");
}

void declare(Flags& flags, FleetOptions& options) {
  flags.text("--shard", "I/N", options.shard, "Only the Ith of N shares of the cases; `merge` joins their databases");
}

void declare(Flags& flags, SeriesOptions& options) {
  flags.text("--db", "FILE", options.common.database,
             "The results database (default: VKBENCH_DB, else in the user's data folder)");
  flags.text("--device", "INDEX|NAME", options.common.device,
             "Only this device, by part of its name or by its index here");
  flags.texts("--op", "NAME[,NAME]", options.ops, "Only these ops");
  flags.texts("--case", "STRING", options.cases, "Only these cases");
  flags.text("--precision", "f32|f16|i8", options.common.precision_name, "Only this class");
  flags.text("--cache", "warm|cold", options.cache, "Only this cache mode");
  flags.toggle("--json", options.common.json, "Print JSON");
}

void declare_threshold(Flags& flags, std::string& threshold) {
  flags.text("--threshold", "PERCENT", threshold,
             fmt::format("The least change that counts, as 5% or 0.05 (default: {:g}%)", 100 * kDefaultThreshold));
}

void declare(Flags& flags, TableOptions& options) {
  flags.toggle("--stored-only", options.stored_only,
               "For table, header and json: check no winner again, and no further range, on this machine's GPUs");
}

}  // namespace vkb
