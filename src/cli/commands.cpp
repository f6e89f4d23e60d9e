#include "base/file_claims.h"
#include "base/text.h"
#include "cli/shared_flags.h"
#include "jobs/jobs.h"
#include "jobs/tuning/restarts.h"
#include "search/strategy.h"

namespace vkb {

static void declare(Flags& flags, DevicesOptions& options) {
  flags.toggle("--json", options.json, "Print JSON, with every limit and feature");
}

static void declare(Flags& flags, OpsOptions& options) {
  flags.texts("--op", "NAME[,NAME]", options.ops, "Only these ops");
  flags.toggle("--json", options.json, "Print JSON");
}

static void declare(Flags& flags, InitOptions& options) {
  flags.text("folder", "DIR", options.folder, "Where to write it; made if it is missing (with --from, default: .)");
  flags.text("--from", "SHADER", options.shader,
             "Write a manifest for this GLSL, HLSL or SPIR-V, which stays as it is");
  flags.text("--entry", "NAME", options.entry, "Its entry point");
  flags.texts("--define", "NAME=VALUE", options.defines, "A macro that it needs; it becomes a parameter");
  flags.text("--compile", "COMMAND", options.compile,
             "For another language, as in 'slangc {input} -o {output} -D{name}={value}'");
  flags.toggle("--own-op", options.own_op, "Define a new op, with a NumPy reference, instead of a kernel for SUM_ROWS");
  flags.toggle("--json", options.json, "Print JSON");
}

static void declare(Flags& flags, RunOptions& options) {
  declare(flags, options.cases, "standard; quick on a CPU");
  declare(flags, options.kernels);
  declare(flags, options.common, "f32, and f16 if the op offers it");
  declare_cache(flags, options.common);
  flags.text("--strategy", "NAME", options.strategy, join(strategy_names(), ", ") + " (default: auto)");
  flags.number("--budget", options.budget, 1, kMaxBudget,
               "Variants per case and class (default: 128; 10 on a CPU; all if exhaustive)");
  flags.text("--time-limit", "DURATION", options.time_limit, "For the whole run, such as 90s or 5m");
  declare_seed(flags, options.common);
  declare_worker(flags, options.common);
  declare(flags, options.fleet);
  flags.toggle("--ranges", options.ranges,
               "Also verify the shapes around each winner, so that any machine can export a table");
  flags.toggle("--force", options.force, "Measure again what the database already holds");
  flags.number("--top", options.top, 1, kMaxBudget, "Also list so many of each case's variants, the fastest first");
  flags.toggle("--dry-run", options.dry_run, "Count the variants of each case, list a workload, and run nothing");
}

static void declare(Flags& flags, ProfileOptions& options) {
  flags.program(options.command);
  declare_output(flags,
                 {.hint = "FILE", .help = "Write a timeline that Perfetto opens", .required = false, .name = "--trace"},
                 options.trace, options.common.database);
  declare_database(flags, options.common.database);
  flags.toggle("--json", options.common.json, "Print JSON");
}

static void declare(Flags& flags, TuneOptions& options) {
  flags.program(options.command);
  flags.text("--device", "INDEX|NAME", options.common.device,
             "By index or part of its name (default: the program's busiest)");
  declare_database(flags, options.common.database);
  flags.text("--precision", "f32|f16|i8", options.common.precision_name,
             "The loosest class of a substitute (default: that of the dispatch that it replaces)");
  flags.toggle("--json", options.common.json, "Print JSON");
  flags.toggle("--force", options.force, "Measure again what the database already holds");
  flags.text("--time-limit", "DURATION", options.time_limit, "For all of it, the program's two runs too (default: 5m)");
  flags.number("--budget", options.budget, 1, kMaxBudget, "Variants per case and class (default: 128; 10 on a CPU)");
  flags.text("--tokens", "N[,N]", options.tokens,
             "Counts of tokens to tune for beside the program's (default: 1,8,512,32,128; 1,8 on a CPU)");
  declare_engine_worker(flags, options.common);
}

static void declare(Flags& flags, ExecOptions& options) {
  flags.program(options.command);
  flags.text("--precision", "f32|f16|i8", options.common.precision_name,
             "The loosest class of a substitute (default: that of the dispatch that it replaces)");
  declare_database(flags, options.common.database);
  flags.texts("--table", "FILE", options.tables, "Tuning tables instead of a database; the first overrides the others");
  flags.when_parsed([&options] {
    for (const std::string& table : options.tables) claim_file(table, FileUse::Input);
  });
  declare_output(
      flags,
      {.hint = "FILE", .help = "Write what became of each dispatch, as JSON", .required = false, .name = "--summary"},
      options.summary, options.common.database);
  flags.toggle("--force", options.force, "Serve each substitute that passes its check, even a slower one; for tests");
}

static void declare(Flags& flags, CaptureOptions& options) {
  flags.program(options.command);
  flags.text("--match", "TEXT", options.match, "A part of the shader's name or case, as `profile --json` gives them",
             true);
  flags.number("--skip", options.skip, 0, INT64_MAX, "Matching dispatches to pass over first (default: 0)");
  flags.text("--output", "DIR", options.output, "Where to write the manifest; made if it is missing", true);
  declare_database(flags, options.database);
  flags.toggle("--json", options.json, "Print JSON");
}

static void declare(Flags& flags, VerifyOptions& options) {
  declare(flags, options.cases, "edges");
  declare(flags, options.kernels);
  declare(flags, options.common, "all");
  flags.number("--budget", options.budget, 1, 1'000'000,
               "Check only so many variants per case: the defaults, then a random draw");
  declare_seed(flags, options.common);
  declare_worker(flags, options.common);
  declare(flags, options.fleet);
}

static void declare(Flags& flags, CompileOptions& options) {
  declare(flags, options.cases, "standard");
  declare(flags, options.kernels);
  declare(flags, options.common, "all");
  flags.number("--budget", options.budget, 1, 1'000'000,
               "Variants per kernel and case: its default, then a random draw (default: 1, or all that --set gives)");
  declare_seed(flags, options.common);
  declare_worker(flags, options.common);
}

static void declare(Flags& flags, EvalOptions& options) {
  flags.text("--case", "STRING", options.case_text, "The case, as test-backend-ops writes it", true);
  flags.text("--inputs", "DIR", options.inputs, "The folder that holds src0.npy, src1.npy and so on", true);
  declare_output(flags, {"FILE", "The .npy file to write"}, options.output, options.common.database);
  flags.toggle("--cpu", options.cpu, "Use the double-precision reference; needs no Vulkan");
  declare(flags, options.kernels);
  declare(flags, options.common, "f32");
  declare_worker(flags, options.common);
}

static void declare(Flags& flags, LookupOptions& options) {
  flags.text("--case", "STRING", options.case_text, "The case, as test-backend-ops writes it", true);
  flags.texts("--table", "FILE", options.tables, "Tuning tables instead of a database; the first overrides the others");
  declare(flags, options.common, "f32");
  declare_cache(flags, options.common);
  flags.toggle("--allow-unverified", options.unverified, "Also plans that were verified only on another GPU or driver");
  flags.toggle("--allow-zeroed-scratch", options.zeroed_scratch, "Also plans whose scratch must start at zero");
  declare_timeout(flags, options.common, "How long a database's shader may take to compile (default: 10s)");
}

static void declare(Flags& flags, PeerOptions& options) {
  flags.text("--ggml", "PATH", options.ggml, "Your test-backend-ops binary, or its build folder", true);
  declare(flags, options.cases, "standard; quick on a CPU");
  declare(flags, options.common, "each that is stored");
  declare_worker(flags, options.common);
}

static void declare(Flags& flags, ReplayRequest& options) {
  flags.text("file", "FILE", options.file, "A Kernel Tuner cache, T4 results, or a vkbench database", true);
  flags.text("--strategy", "NAME", options.strategy, join(strategy_names(), ", ") + " (default: auto)");
  flags.number("--budget", options.budget, 1, 1'000'000, "Configurations per search (default: 100)");
  flags.number("--seeds", options.seeds, 1, 100'000, "How many searches (default: 20)");
  flags.number("--seed", options.first_seed, 0, INT64_MAX, "The first search's seed (default: 0)");
  flags.number("--batch", options.batch, 1, 1024, "Proposals before any is observed (default: 4)");
  flags.texts("--case", "STRING", options.case_texts, "In a database, these cases (default: all that were searched)");
  flags.text("--device", "NAME", options.device, "In a database, this device");
  flags.toggle("--json", options.json, "Print JSON");
}

static void declare(Flags& flags, ExportOptions& options) {
  flags.text("--format", join(format_names(), "|"), options.format, "What to write", true);
  declare_output(flags,
                 {.hint = "PATH",
                  .help = "The file to write (default: -, standard output)",
                  .required = false,
                  .may_be_table = true},
                 options.output, options.series.common.database);
  flags.text("--label", "NAME", options.label, "A label, run or commit (default: the latest times)");
  flags.toggle("--history", options.whole_history, "Every point of every series; for csv and ggml-sql");
  flags.texts("--kernel", "NAME", options.kernels, "Only these kernels' variants; for t4");
  declare(flags, options.series);
  declare(flags, options.table);
  declare_timeout(flags, options.series.common, "For table, header and json: as in `run`");
}

static void declare(Flags& flags, MergeOptions& options) {
  flags.text("--output", "DB", options.output, "The database to add them to; made if it is missing", true);
  flags.texts("inputs", "DB", options.inputs, "The databases to join, which stay as they are");
  flags.toggle("--json", options.json, "Print JSON");
}

static void declare(Flags& flags, BenchOptions& options) {
  flags.text("--label", "TEXT", options.label, "The name of this point in history (default: the git commit)");
  flags.text("--commit", "HASH", options.commit, "The commit to record (default: that of the current folder, if any)");
  declare(flags, options.cases, "every case that was tuned");
  declare(flags, options.kernels);
  flags.toggle("--tuned", options.tuned, "Time --kernel with the parameters that `run` found, instead of its defaults");
  declare(flags, options.common, "each that is stored");
  declare_cache(flags, options.common);
  flags.number(
      "--restarts", options.restarts, 1, 1000,
      fmt::format("Worker processes that time each case (default: {}, and more for a noisy one)", kDefaultRestarts));
  flags.text("--time-limit", "DURATION", options.time_limit,
             "No further restarts begin after it (default: 2m; none begin on a CPU)");
  declare_threshold(flags, options.threshold);
  declare_seed(flags, options.common);
  declare_worker(flags, options.common);
  declare(flags, options.fleet);
  flags.text("--import", "FILE", options.imported,
             "Run nothing; record the output of llama-bench, test-backend-ops, GGML_VK_PERF_LOGGER, Google Benchmark "
             "or `profile`");
}

static void declare(Flags& flags, CompareOptions& options) {
  flags.text("OLD", "NAME", options.first,
             "A label, a run's token, a git commit, a database, or DATABASE@LABEL. Alone, it is judged against the "
             "accepted level (default: the latest label)");
  flags.text("NEW", "NAME", options.second, "The same, to be judged against OLD");
  declare_threshold(flags, options.threshold);
  flags.text("--format", "text|markdown|json", options.format, "markdown is a pull-request comment (default: text)");
  flags.toggle("--mix-devices", options.mix_devices, "Compare one device with another");
  flags.toggle("--mix-cache", options.mix_cache, "Compare one cache mode with the other");
  flags.toggle("--fail-inconclusive", options.fail_inconclusive, "Also fail where the noise allows no verdict");
  flags.toggle("--steps", options.steps,
               "List the labels at which times moved to another level, over the whole history");
  declare(flags, options.series);
}

static void declare(Flags& flags, AcceptOptions& options) {
  flags.text("NAME", "NAME", options.name, "A label, a run's token or a git commit (default: the latest label)");
  flags.text("--reason", "TEXT", options.reason, "Why the new time is right; the history keeps it", true);
  declare_threshold(flags, options.threshold);
  declare(flags, options.series);
}

static void declare(Flags& flags, ReportOptions& options) {
  declare_output(flags, {"PATH", "The HTML file to write, or - for standard output"}, options.output, options.database);
  declare_database(flags, options.database);
  flags.text("--title", "TEXT", options.title, "The page's heading (default: vkbench)");
  declare_threshold(flags, options.threshold);
  flags.toggle("--json", options.json, "Print JSON, with all that needs attention");
}

template <class Options>
static Command make_command(std::string name, std::string summary, std::string example,
                            ExitCode (*job)(const Options&)) {
  return {std::move(name), std::move(summary), std::move(example), [job](Flags& flags) -> std::function<ExitCode()> {
            auto options = std::make_shared<Options>();
            declare(flags, *options);
            return [job, options] { return job(*options); };
          }};
}

std::vector<Command> all_commands() {
  return {
      make_command("tune", "Tune for a program, and try the winners inside it",
                   "vkbench tune -- llama-bench -m model.gguf", tune_program),
      make_command("exec", "Run a program with the winners in place of its own shaders",
                   "vkbench exec -- llama-server -m model.gguf", run_with_winners),
      make_command("profile", "Show where a program's GPU time goes",
                   "vkbench profile --trace trace.json -- llama-bench -m model.gguf", profile_program),
      make_command("capture", "Turn one dispatch of a program into a kernel that `run` tunes",
                   "vkbench capture --match rms_norm --output norm -- llama-bench -m model.gguf", capture_dispatch),
      make_command("devices", "List the Vulkan devices and what they can do", "vkbench devices --json", print_devices),
      make_command("ops", "List the ops, their kernels and their parameters", "vkbench ops --op GATED_LINEAR_ATTN",
                   print_ops),
      make_command("init", "Write a working manifest and shader to start from", "vkbench init my_kernel",
                   write_example),
      make_command("run", "Verify and time the variants, and store the best", "vkbench run --op GATED_LINEAR_ATTN",
                   run_tuning),
      make_command("verify", "Check every variant against the CPU reference, and time nothing",
                   "vkbench verify --op GATED_LINEAR_ATTN", verify_kernels),
      make_command("compile", "Build variants' pipelines, and print the driver's registers, spills and occupancy",
                   "vkbench compile --op GATED_DELTA_NET --budget 8", compile_kernels),
      make_command("eval", "Run one op on your own tensors, with the stored best or a default",
                   "vkbench eval --case 'GATED_LINEAR_ATTN(head_count=2)' --inputs tensors --output dst.npy",
                   evaluate_case),
      make_command("lookup", "Print the plan for a case, from the database, the shipped table or your tables",
                   "vkbench lookup --table tuning.table --case 'GATED_LINEAR_ATTN(n_seq_tokens=500)'", look_up),
      make_command("peer", "Time the stored winners beside ggml's Vulkan backend",
                   "vkbench peer --op GATED_LINEAR_ATTN --ggml llama.cpp/build/bin/test-backend-ops", time_beside_peer),
      make_command("replay", "Run a search strategy on recorded results, without a GPU",
                   "vkbench replay convolution_A100.json.gz --budget 100 --seeds 20", replay_file),
      make_command("export", "Write a tuning table for an engine, or results in the format of another tool",
                   "vkbench export --format table --output tuning.table", export_results),
      make_command("merge", "Join databases from other machines or shards",
                   "vkbench merge --output fleet.db shards/*.db", merge_files),
      make_command("bench", "Verify and time the stored winners again, as a point in history",
                   "vkbench bench --label v1.2", bench_winners),
      make_command("compare", "Judge two labels, runs or databases, or one against the accepted level",
                   "vkbench compare v1.1 v1.2 --format markdown", compare_results),
      make_command("accept", "Make slower times the level that later ones are judged against",
                   "vkbench accept --reason 'the new bounds check'", accept_slowdowns),
      make_command("report", "Write the dashboard: one HTML page that needs no network",
                   "vkbench report --db results.db --output report.html", write_report),
  };
}

}  // namespace vkb
