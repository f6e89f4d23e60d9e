// Times libvkbench_lookup on a table of 1,000 entries, all of one op and family on one device, which is the worst case
// for the search. Their plans are those of the built-in matrix kernels, with a few hundred distinct recipes.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "base/files.h"
#include "base/random.h"
#include "jobs/tables/open_tables.h"
#include "jobs/tables/recipes.h"
#include "ops/registry.h"
#include "output/table_formats.h"
#include "plan/translation.h"

namespace {

using namespace vkb;

constexpr size_t kEntries = 1000;
constexpr size_t kQueries = 1000;

DeviceInfo benchmark_gpu() {
  DeviceInfo device;
  device.name = "GPU";
  for (const char* limit :
       {"max_invocations", "max_workgroup_x", "max_workgroup_y", "max_workgroup_z", "max_groups_x", "max_groups_y",
        "max_groups_z", "max_shared_bytes", "max_push_bytes", "max_bindings", "max_subgroups"}) {
    device.properties[limit] = 65535;
  }
  for (const char* size : {"subgroup_size", "min_subgroup_size", "max_subgroup_size"}) device.properties[size] = 32;
  device.properties.insert({{"max_buffer_bytes", UINT32_MAX}, {"subgroup_shuffle", 1}});
  return device;
}

// Copies of two recipes: one pass for a few columns, and two passes with scratch for many.
std::string make_table(const DeviceInfo& device, const std::vector<Case>& cases) {
  constexpr uint32_t copies = 200;
  Compiler compiler;
  Recipes recipes;
  const FreeKeys sizes{{"m", {}}, {"n", {}}, {"k", {}}, {"bs", {}}, {"nr", {}}};
  for (const auto& [name, text] :
       {std::pair("mm_baseline", "MUL_MAT(m=4096,n=4,k=4096)"), std::pair("mm_tiled", "MUL_MAT(m=4096,n=64,k=4096)")}) {
    const Variants variants(*std::ranges::find(builtin_kernels(), name, &Kernel::name), parse_case(text), device);
    Config config = variants.default_config();
    if (config.contains("SPLIT")) config["SPLIT"] = 4;
    const Planned planned = make_plan(variants, config, compiler, &sizes);
    if (!planned.outcome.ok()) throw std::runtime_error(planned.outcome.reason);
    recipes.add(planned);
  }
  lookup::Contents contents{{{audience_of(device, lookup::Audience::Kind::Device)}}, {}, {}};
  std::move(recipes).move_to(contents);
  for (uint32_t i = 2; i < 2 * copies; ++i) contents.recipes.push_back(contents.recipes[i % 2]);

  lookup::Family family{op_keys("MUL_MAT"), {}, {}, {}, {}};
  const std::vector<SlotName> names = slot_names(family.op);
  for (size_t slot = 0; slot < names.size(); ++slot) {
    const bool is_size = sizes.contains(names[slot].key);
    (is_size ? family.axes : family.fixed_slots).push_back(static_cast<uint8_t>(slot));
    if (!is_size) family.fixed_values.push_back(slots_of(cases[0])[slot]);
  }
  for (const Case& shape : cases) {
    const auto copy = static_cast<uint32_t>(2 * (family.entries.size() % copies));
    lookup::Entry entry{shape.text(), {}, 4 * tensor_bytes(shape), lookup::PrecisionClass::F32, 1, 0, 1, 1, {copy}};
    if (shape.integer("n") >= 32) entry.recipes.insert(entry.recipes.begin(), copy + 1);
    const lookup::Slots slots = slots_of(shape);
    for (const uint8_t axis : family.axes) {
      const auto tuned = static_cast<int32_t>(slots[axis]);
      entry.spans.push_back({tuned, (tuned + 3) / 4, 4 * tuned});
    }
    family.entries.push_back(std::move(entry));
  }
  contents.sections[0].families.push_back(std::move(family));
  return table_export(contents);
}

std::vector<Case> random_products(size_t count, uint64_t seed) {
  Random random(seed);
  const auto size = [&](double octaves) { return static_cast<int64_t>(std::exp2(octaves * random.unit())); };
  std::vector<Case> cases;
  // A table has one entry for a case and class.
  for (std::set<std::string> seen; cases.size() < count;) {
    const std::string text = fmt::format("MUL_MAT(m={},n={},k={})", 256 * size(7), 1 + size(10), 512 * size(5));
    if (seen.insert(text).second) cases.push_back(parse_case(text));
  }
  return cases;
}

void add_lookups(const char* name, const OpenTables& open, const std::vector<std::string>& queries,
                 vkbench_status expected) {
  benchmark::RegisterBenchmark(name, [&open, queries, expected](benchmark::State& state) {
    vkbench_plan plan;
    size_t next = 0;
    for ([[maybe_unused]] auto iteration : state) {
      if (vkbench_lookup(open.handle(), queries[next++ % kQueries].c_str(), 0, &plan) != expected)
        state.SkipWithError("an unexpected answer");
    }
  });
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const DeviceInfo device = benchmark_gpu();
  const std::vector<Case> tuned = random_products(kEntries, 1);
  const TemporaryFolder folder;
  const std::string path = (folder / "table").string();
  write_file(path, make_table(device, tuned));

  std::array<std::vector<std::string>, 4> queries;
  for (const Case& near : random_products(kQueries, 2)) {
    queries[0].push_back(tuned[queries[0].size()].text());
    queries[1].push_back(near.with("m", near.integer("m") + 4).text());
    queries[2].push_back(fmt::format("MUL_MAT(type_a=nvfp4,m={},n={},k={})", near.integer("m") + 4, near.integer("n"),
                                     near.integer("k")));
    queries[3].push_back(near.with("n", 1 << 20).text());
  }
  const OpenTables open({path}, device);
  add_lookups("exact", open, queries[0], VKBENCH_OK);
  add_lookups("neighbour", open, queries[1], VKBENCH_OK);
  add_lookups("neighbour, four keys", open, queries[2], VKBENCH_OK);
  add_lookups("no match", open, queries[3], VKBENCH_NO_MATCH);
  benchmark::RegisterBenchmark("open, first lookup, close", [&](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state)
      benchmark::DoNotOptimize(OpenTables({path}, device).find(queries[0][0], 0));
  })->Unit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
