#include "parsers.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/embedded.h"
#include "base/error.h"
#include "base/files.h"
#include "base/npy.h"
#include "ggml/formats.h"
#include "ggml/lines.h"
#include "ggml/workload_files.h"
#include "gguf_model.h"
#include "jobs/imports/import.h"
#include "jobs/starter/outline.h"
#include "jobs/tables/open_tables.h"
#include "lookup/packing.h"
#include "ops/case.h"
#include "ops/registry.h"
#include "plan/compiler.h"
#include "plan/manifest.h"
#include "plan/reflect.h"
#include "plan/translation.h"
#include "plan/variants.h"
#include "search/recorded_space.h"
#include "store/sqlite.h"

namespace vkb::test {
namespace {

void require(bool holds, const std::string& property) {
  if (!holds) throw std::logic_error("not true: " + property);
}

std::string as_file(std::string_view bytes) {
  static const TemporaryFolder folder;
  write_file(folder / "input", bytes);
  return folder / "input";
}

// The table in tests/data, and the GPU that it is for.
struct KnownTable {
  std::string bytes;
  DeviceInfo device;
  // Each blob of the file: its table, column and row.
  std::vector<std::tuple<std::string, std::string, int64_t>> places;
  std::vector<std::string> records;  // The index of its place, then the blob without its checksum.
  int64_t digest = 0;
} known_table;

void load_known_table(const std::filesystem::path& path) {
  known_table = {read_file(path), table_devices({path}).at(0), {}, {}};
  sql::Connection file(as_file(known_table.bytes), false);
  file.run("SELECT digest FROM about", {}, [](const sql::Row& row) { known_table.digest = row.integer("digest"); });
  for (const auto& [table, column] : {std::pair("sections", "audience"), std::pair("sections", "packed"),
                                      std::pair("recipes", "packed"), std::pair("modules", "packed")}) {
    file.run(fmt::format("SELECT id, {} AS record FROM {}", column, table), {}, [&](const sql::Row& row) {
      const std::string blob = row.text("record");
      known_table.records.push_back(static_cast<char>(known_table.places.size()) + blob.substr(0, blob.size() - 8));
      known_table.places.emplace_back(table, column, row.integer("id"));
    });
  }
}

void read_cases(std::string_view text) {
  const std::vector<std::string> series = expand_ranges(text);
  for (const std::string& one : std::span(series).first(std::min<size_t>(series.size(), 4))) {
    const Case shape = parse_case(one);
    require(parse_case(shape.text()) == shape, "a case's own spelling reads back as that case");
    const Cost cost = find_op(shape.op()).cost(shape);
    require(cost.bytes > 0 && cost.flops >= 0, "a case has a cost");
    const lookup::CaseReader reader(op_keys(shape.op()));
    lookup::Slots slots;
    try {
      slots = reader.read(one.c_str());
    } catch (const lookup::Fault&) {
      continue;  // The library knows fewer spellings.
    }
    require(slots == reader.read(shape.text().c_str()), "the library reads a case as vkbench does");
  }
}

void read_library_case(std::string_view text) {
  static const OpenTables tables({as_file(known_table.bytes)}, known_table.device);
  tables.find(std::string(text), 0);
}

void read_expression(std::string_view text) {
  Scope scope;
  scope.set("n", int64_t{96});
  scope.set("huge", INT64_MAX);
  scope.set("scale", 0.25);
  scope.set("type", "f16");
  scope.set("src0.ne", IntList{4, 3, 2, 1});
  const Expression expression{std::string(text)};
  const Value value = expression.evaluate(scope);
  require(to_text(Expression(expression.text()).evaluate(scope)) == to_text(value), "an expression has one value");
}

void read_manifest_text(std::string_view text) {
  const auto read = [&](const std::string& path) {
    return path == "configs/op/input.toml" ? std::string(text)
           : path.starts_with('$')         ? throw input_error("no such variable")
                                           : read_embedded(path);
  };
  Manifest manifest = read_manifest({"configs/op/input.toml", {}}, read);
  if (manifest.own_op) return;
  const Case shape = suite_cases("quick", find_op(manifest.kernel.op)).at(0);
  DeviceInfo device = known_table.device;
  device.properties["subgroup_size_control"] = 0;
  const Variants variants(std::make_shared<Kernel>(std::move(manifest.kernel)), shape, device);
  if (!variants.unfit()) variants.rejection(variants.default_config());
}

void read_spirv(std::string_view bytes) {
  Program program{std::vector<uint32_t>(bytes.size() / 4), "main", {{0, 64}}};
  std::ranges::copy(bytes.substr(0, bytes.size() / 4 * 4), reinterpret_cast<char*>(program.spirv.data()));
  reflect(program);
}

std::string sample_spirv() {
  const Sources sources{"", {{"a.comp", R"(#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint ROWS = 2;
layout(binding = 0) buffer Data { float data[]; };
layout(push_constant) uniform Push { mat2 turn; uint count[2]; };
shared vec4 partial[gl_WorkGroupSize.x * ROWS / 2 + 1];
void main() { data[count[1]] = partial[count[0]].x * turn[0].x; }
)"}}};
  const std::vector<uint32_t> words = Compiler().compile({&sources, "a.comp", sources.hash()}).spirv;
  return {reinterpret_cast<const char*>(words.data()), words.size() * 4};
}

void read_array(std::string_view bytes) {
  const std::string path = as_file(bytes);
  const NpyArray array = read_npy(path);
  write_npy(path, array);
  const NpyArray again = read_npy(path);
  require(again.dtype == array.dtype && again.shape == array.shape && again.data == array.data,
          "an array survives being written");
}

void read_model(std::string_view bytes) {
  const auto header = read_gguf_header(bytes, "model");
  if (!header) throw input_error("it is cut off");
  Workload workload;
  add_model(*header, "model", {1, 512}, workload);
}

std::string sample_model() {
  return toy_model()
      .vocabulary(3)
      .tensor("token_embd.weight", kQ8Id, {256, 1000})
      .tensor("blk.0.attn_q.weight", kNvfp4Id, {256, 512})
      .tensor("blk.0.ffn_down_exps.weight", kNvfp4Id, {128, 256, 8})
      .bytes();
}

void read_workload_text(std::string_view bytes) {
  Workload workload;
  add_workload_text(bytes, "file", {}, workload);
  workload.sort_by_time();
  for (const double weight : workload.weights()) require(weight > 0 && std::isfinite(weight), "a case has a weight");
}

// Short inputs fuzz faster.
std::vector<std::string> sample_workloads(const std::filesystem::path& folder) {
  std::vector<std::string> samples{"# A list\nSUM_ROWS(ne=[{8,16},2,1,1])\nMUL_MAT(m=64,n=1,k=64)\n"};
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string text = read_file(file);
    samples.push_back(text.size() < 4000 ? text : text.substr(0, text.find('\n', 3000) + 1));
  }
  std::ranges::sort(samples);
  return samples;
}

void read_import(std::string_view bytes) { Import(as_file(bytes), {.device = "GPU"}); }

std::vector<std::string> sample_imports(const std::filesystem::path& folder) {
  std::vector<std::string> samples{
      "| model | fa | test | t/s |\n| - | -: | -: | -: |\n| m | 1 | tg8 @ d64 | 200.0 ± 1.0 |\n\nbuild: abc (1)\n",
      "model_type,n_prompt,n_gen,test_time,avg_ts,stddev_ts\n\"m\",512,0,2026-01-02T03:04:05Z,4000,1\n",
      R"([{"gpu_info": "GPU", "model_type": "m", "n_prompt": 0, "n_gen": 8, "avg_ts": 9, "stddev_ts": 1, "samples_ts": [9]}])",
      R"({"context": {"date": "2026-01-02T03:04:05+01:00"}, "benchmarks": [{"name": "a/1", "real_time": 2, "time_unit": "us"}]})",
      R"({"dispatches": [{"name": "rope", "case": null, "groups": [4, 1, 1], "count": 2, "time_us": 6}]})"};
  for (const std::string& sample : sample_workloads(folder)) {
    if (holds(sample, "us/run") || holds(sample, "Total time")) samples.push_back(sample);
  }
  return samples;
}

void read_starter(std::string_view bytes) {
  static const TemporaryFolder folder;
  const ShaderRequest request{folder / "input.spv", "", {}, {}};
  write_file(request.path, bytes);
  starter_manifest(outline_of(request), request, "input", "input.spv");
}

void read_recorded_space(std::string_view bytes) {
  for (const RecordedSpace& space : read_recording(as_file(bytes), 1 << 20)) {
    for (const RecordedConfiguration& configuration : space.configurations) {
      require(configuration.values.size() == space.parameters.size(), "each parameter has a value");
      require(configuration.time.value_or(1) > 0, "a time is positive");
    }
  }
}

void ask_table(const std::string& path) {
  const OpenTables tables({path}, known_table.device);
  for (const char* text : {"SUM_ROWS(ne=[1024,8,1,1])", "SUM_ROWS(ne=[512,5,1,1])", "MUL_MAT"}) {
    const auto plan = tables.find(
        text, VKBENCH_ALLOW_FORMS | VKBENCH_ALLOW_I8 | VKBENCH_ALLOW_UNVERIFIED | VKBENCH_ALLOW_ZEROED_SCRATCH);
    require(!plan || plan->pass_count <= VKBENCH_MAX_PASSES, "a plan fits its structure");
  }
  table_devices({path});
}

void read_table(std::string_view bytes) { ask_table(as_file(bytes)); }

// One record of a sound table, under a right checksum: changed bytes alone would never get past that.
void read_table_record(std::string_view bytes) {
  if (bytes.empty()) throw input_error("it names no record");
  const auto& [table, column, id] = known_table.places[static_cast<uint8_t>(bytes[0]) % known_table.places.size()];
  lookup::Packer packer;
  for (const char byte : bytes.substr(1)) packer(byte);
  const std::string path = as_file(known_table.bytes);
  {
    sql::Connection file(path, false);
    file.run_script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    file.run(fmt::format("UPDATE {} SET {} = ? WHERE id = ?", table, column),
             {sql::Blob{std::move(packer).finish(lookup::seal_of(known_table.digest, id))}, id});
  }
  ask_table(path);
}

}  // namespace

std::vector<Parser> all_parsers(const std::filesystem::path& data) {
  load_known_table(data / "format-1.table");
  std::vector<std::string> cases{"sum_rows( ne=[{1..3},{8..64*2},1,1] )"};
  for (const Op* op : all_ops()) cases.push_back(suite_cases("edges", *op).back().text());
  std::vector<Parser> parsers{
      {"cases", read_cases, cases},
      {"library_cases", read_library_case, {"SUM_ROWS(type=f32,ne=[512,5,1,1],permute=false)", "sum_rows"}},
      {"expressions",
       read_expression,
       {"ceil_div(n, 8) * round_up(src0.ne[1], 4) - n % 7", "type == 'f16' && !(n < 3) ? min(n, 5) : huge / 2",
        "pow(scale, -1.5) + sqrt(n) >= next_pow2(n) || ceil_log2(n) != 63"}},
      {"manifests",
       read_manifest_text,
       {read_embedded("configs/sum_rows/teams.toml"), read_embedded("configs/soft_max/split.toml"),
        "schema = 1\nname = 'own'\n[op]\nname = 'OWN'\nkeys = { n = 8, eps = 0.5 }\ncases = ['n=4']\n"
        "sources = [{ ne = ['n'], normal = [0, 2] }]\ndst = { ne = ['n', 1] }\ntolerance = { nmse = 1e-7 }\n"
        "[[pass]]\nshader = '../../examples/sum_rows/my_sum_rows.comp'\n"
        "bind = ['src0', 'dst']\ngroups = 1\n"}},
      {"spirv", read_spirv, {sample_spirv()}},
      {"npy", read_array, {read_file(data / "reference/loss-small/dst.npy")}},
      {"gguf", read_model, {sample_model()}},
      {"workloads", read_workload_text, sample_workloads(data / "workloads")},
      {"recordings",
       read_recorded_space,
       {R"({"kernel_name": "k", "tune_params_keys": ["wg", "mode"], "cache": {
"32,a": {"wg": 32, "mode": "a", "time": 0.5}, "64,b": {"wg": 64, "mode": true, "time": "RuntimeFailedConfig"},)",
        R"({"results": [{"configuration": {"wg": 32}, "times": {"runtimes": [1, 3]}, "invalidity": "correct",
"correctness": 1, "measurements": [{"name": "time", "value": 0.5}]}]})"}},
      {"tables", read_table, {known_table.bytes}},
      {"table_records", read_table_record, known_table.records},
      {"imports", read_import, sample_imports(data / "workloads")},
      {"starters", read_starter, {sample_spirv()}},
  };
  std::ranges::copy(layer_parsers(), std::back_inserter(parsers));
  return parsers;
}

}  // namespace vkb::test
