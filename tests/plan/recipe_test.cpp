#include <fmt/ranges.h>

#include "base/random.h"
#include "base/text.h"
#include "lookup/ready_recipe.h"
#include "ops/registry.h"
#include "output/table_formats.h"
#include "plan/formula_builder.h"
#include "plan/translation.h"
#include "search/field.h"
#include "support/faulty_sum.h"
#include "support/stored_winners.h"

namespace vkb::test {
namespace {

TEST(FormulaBuilder, StepsAgreeWithTheExpressionWhereverTheirGuardsHold) {
  for (const char* text : {"ceil_div(a, b) * round_up(a, 8) - a % b", "a > 9 ? min(a, b) : max(a / 2, 3)",
                           "a != b && (!a || a >= 2 * b)", "next_pow2(a) + ceil_log2(b)", "1 / sqrt(a) > 0.25 * b",
                           "(a > b ? 0.5 : 1.5) * a < pow(b, 1.5)", "(a > 20 ? 'x' : 'y') == 'x'",
                           "(a > 20 ? 3 : 2.5) / 2 == 1", "a < 99 || 1 / 0", "b - 1 != 0 && a / (b - 1) > 2"}) {
    const Expression expression(text);
    FormulaBuilder builder;
    const std::map<std::string, Term> names{{"a", builder.slot(0, int64_t{12})}, {"b", builder.slot(1, int64_t{5})}};
    lookup::Recipe recipe;
    recipe.total_bytes =
        builder.step_of(builder.compile(expression, [&](const std::string& name) { return names.at(name); }));
    builder.finish(recipe);
    size_t admitted = 0;
    for (int64_t i = 0; i < 400; ++i) {
      const lookup::Slots slots{i / 10 + 1, i % 10 + 1};
      std::vector<int64_t> values(recipe.steps.size());
      vkbench_evaluate(&lookup::ReadyRecipe(recipe, nullptr, {}).view(), nullptr, slots.data(), values.data());
      if (std::ranges::any_of(recipe.guards, [&](uint16_t guard) { return values[guard] == 0; })) continue;
      Scope scope;
      scope.set("a", slots[0]);
      scope.set("b", slots[1]);
      ASSERT_EQ(values[recipe.total_bytes], expression.integer(scope)) << text << " at " << i;
      ++admitted;
    }
    EXPECT_GE(admitted, 200) << text;
  }
}

// The winners are the built-in kernels, whose manifests use all that a manifest can.
class BuiltinRecipes : public StoredWinners {
 protected:
  static DeviceInfo capable_gpu() {
    DeviceInfo device = gpu(1);
    device.name = "GPU */ \"?\?/\n\\";
    for (const char* limit : {"max_invocations", "max_workgroup_x", "max_bindings"}) device.properties[limit] = 1024;
    device.properties["subgroup_shuffle"] = device.properties["subgroup_clustered"] =
        device.properties["subgroup_arithmetic"] = 1;
    for (const char* lacking : {"coopmat", "coopmat2", "float16", "integer_dot", "int8"})
      device.properties[lacking] = 0;
    return device;
  }

  static std::string pass_text(uint64_t spirv_bytes, std::span<const uint32_t> constants,
                               std::span<const uint32_t> push, std::span<const uint32_t> groups) {
    return fmt::format(" {} {} {} {}", spirv_bytes, fmt::join(constants, " "), fmt::join(push, " "),
                       fmt::join(groups, " "));
  }

  static std::string served_text(const vkbench_plan& plan) {
    std::string text;
    for (const vkbench_pass& pass : std::span(plan.passes, plan.pass_count)) {
      text += pass_text(pass.spirv_bytes, {pass.constant_values, pass.constant_count}, {pass.push, pass.push_bytes / 4},
                        pass.groups);
    }
    return text;
  }

  static std::string planned_text(const Plan& plan) {
    std::string text;
    for (const Pass& pass : plan.passes) {
      std::vector<uint32_t> constants;
      for (const auto& [id, bits] : pass.program.constants) constants.push_back(bits);
      text += pass_text(pass.program.spirv.size() * 4, constants, pass.push, pass.groups);
    }
    return text;
  }

  // Each size between a fifth and five times its own, some of them aligned.
  Case random_shape_near(Case shape) {
    const Description& op = find_op(shape.op()).description();
    const lookup::Slots slots = slots_of(shape);
    size_t index = 0;
    for (const SlotName& slot : slot_names(op_keys(shape.op()))) {
      const int64_t tuned = slots[index++];
      if (std::ranges::count(op.scalars, slot.key) > 0)
        shape = shape.with(slot.key, random_.unit() * (shape.real(slot.key) == 0 ? 1 : shape.real(slot.key)));
      if (std::ranges::count(op.sizes, slot.key) == 0 || random_.below(2) == 0) continue;
      const int64_t alignment = tuned % 64 == 0 && random_.below(4) > 0 ? 64 : 1;
      shape = with_size(
          shape, slot,
          alignment *
              (1 + static_cast<int64_t>(static_cast<double>(tuned) * std::pow(5, 2 * random_.unit() - 1)) / alignment));
    }
    return shape;
  }

  static std::string c_query(const Case& shape) {
    std::string settings;
    for (const SlotName& slot : slot_names(op_keys(shape.op()))) {
      const Value value =
          slot.kind == lookup::Key::Kind::List ? Value(shape.list(slot.key)[slot.element]) : shape.value(slot.key);
      if (slot.kind != lookup::Key::Kind::Word) settings += fmt::format("s.{} = {}; ", slot.text(), to_text(value));
    }
    return fmt::format(
        "{{ vkbench_{0} s = vkbench_default_{0}(); {1}show(vkbench_choose_{0}(&device, &s, 0, &plan)); }}\n",
        shape.op(), settings);
  }

  static std::string c_answer(const std::optional<vkbench_plan>& plan) {
    if (!plan) return "none\n";
    return fmt::format("{} {:x}{}\n", static_cast<int>(plan->match), plan->passes[0].pipeline_key, served_text(*plan));
  }

  // What a C program with the header prints for these queries.
  std::string header_answers(const std::string& queries) {
    std::string properties;
    const lookup::Device device = lookup_device(device_);
    for (const auto& [name, value] : std::span(device.described().properties, device.described().property_count))
      properties += fmt::format("{{\"{}\", {}}},", name, value);
    write("tuning.h", header_export(assemble_table(*database_, TableRequest{})));
    write("queries.inc", fmt::format("const vkbench_property properties[] = {{{}}};\nconst vkbench_device device = "
                                     "{{{}, \"1.0\", properties, sizeof properties / sizeof *properties}};\n{}",
                                     properties, c_string(device_.name), queries));
    const Arguments common{"-Wall", "-Wextra", "-Werror", "-pedantic", "-I", path(""), test_file("data/header_user.c")};
    const Finished built =
        Child(compiler_program(), Arguments{"-x", "c", "-std=c99"} + common + Arguments{"-o", path("user"), "-lm"})
            .wait();
    EXPECT_EQ(built.exit_code, 0) << built.err.substr(0, 3000);
    const Finished as_cpp = Child(compiler_program(), Arguments{"-x", "c++", "-fsyntax-only"} + common).wait();
    EXPECT_EQ(as_cpp.exit_code, 0) << as_cpp.err.substr(0, 3000);
    return Child(path("user"), {}).wait().out;
  }

  Random random_{3};
};

TEST_F(BuiltinRecipes, TheLibraryAndTheHeaderGiveThePlannersPlanAtEveryShapeThatTheyServe) {
  start_run(capable_gpu());
  std::vector<std::pair<Case, Measured>> winners;
  for (const Op* op : all_ops()) {
    const Case shape = suite_cases("quick", *op).front();
    std::vector<Measured> defaults = Field(builtin_kernels(), shape, device_, {}).defaults();
    std::erase_if(defaults, [&](const Measured& one) {
      return !make_plan(Variants(one.kernel, shape, device_), one.config, compiler_).outcome.ok();
    });
    Measured& winner = winners.emplace_back(shape, defaults.at(std::min<size_t>(1, defaults.size() - 1))).second;
    winner.outcome.samples_us = {1};
    crown(winner, shape.text());
  }
  const OpenTables open({exported()}, device_);
  std::string queries;
  std::string answers;
  for (const auto& [tuned, winner] : winners) {
    size_t served = 0;
    for (int i = 0; i < 40; ++i) {
      const Case shape = i == 0 ? tuned : random_shape_near(tuned);
      const auto plan = open.find(shape.text(), 0);
      queries += c_query(shape);
      answers += c_answer(plan);
      if (!plan) continue;
      ++served;
      const Planned planned =
          make_plan(Variants(winner.kernel, parse_case(shape.text()), device_), winner.config, compiler_);
      ASSERT_TRUE(planned.outcome.ok()) << shape.text() << ": " << planned.outcome.reason;
      EXPECT_EQ(served_text(*plan), planned_text(planned.plan)) << shape.text();
    }
    EXPECT_GE(served, 3) << winner.label();
  }
  EXPECT_EQ(header_answers(queries), answers);
}

TEST_F(BuiltinRecipes, TheLibraryAndTheHeaderChooseTheSameNeighbour) {
  start_run(capable_gpu());
  kernel_ = tiled_kernel("ceil_div(ne[0], 64)");
  const std::map<int64_t, std::string> tuned{{1, rows(1024, 1)}, {32, rows(16384, 1)}, {4, rows(4096, 8)},
                                             {3, rows(1500, 3)}, {2, rows(1024, 20)},  {16, rows(1500, 32)}};
  for (const auto& [tile, shape] : tuned) crown(variant(tile), shape);
  const OpenTables open({exported()}, device_);
  std::string queries;
  std::string answers;
  std::set<std::string> chosen;
  for (int length = 256; length < 20000; length += length / 8) {
    for (const int count : {1, 2, 3, 4, 5, 7, 9, 12, 15, 17, 23, 26, 33, 50}) {
      const auto plan = open.find(rows(length, count), 0);
      queries += c_query(parse_case(rows(length, count)));
      answers += c_answer(plan);
      if (plan) chosen.insert(plan->tuned_case);
    }
  }
  EXPECT_EQ(chosen.size(), tuned.size());
  EXPECT_EQ(header_answers(queries), answers);
}

class Ranges : public Sandbox {};

// Right at its own shape and at the tuner's two neighbours, and wrong further away.
TEST_F(Ranges, AWinnerThatIsWrongAtAnEdgeIsServedOnlyAtItsOwnShape) {
  std::string shader = read_file(test_file("kernels/faulty_sum.comp"));
  write("faulty_sum.comp",
        shader.replace(shader.find("uint count = row_length;"), 24, "uint count = min(row_length, 200);"));
  const KernelPtr kernel = load_kernel(std::filesystem::path(write("short.toml", read_file(faulty_sum_manifest()))));
  {
    Database database(database_file());
    database.select(open_lavapipe()->device());
    database.begin_run("run", {});
    const Measured winner{kernel, {{"FAULT", 0}, {"TWIN", 0}}, Precision::F32, {.samples_us = {1}}};
    const Measured sound{load_kernel(std::filesystem::path(faulty_sum_manifest())), winner.config, Precision::F32,
                         winner.outcome};
    for (const auto& [text, variant] : {std::pair(kSmallSum, winner), std::pair("SUM_ROWS(ne=[256,1,1,1])", sound)}) {
      database.record({parse_case(text)}, Stage::Confirm, variant);
      database.record({parse_case(text)}, Precision::F32, {variant, variant, std::nullopt, ""});
    }
  }
  const Arguments exporting{"export", "--format", "table", "--output", path("table")};
  EXPECT_THAT(vkbench(exporting).err,
              AllOf(HasSubstr("gets no range: at SUM_ROWS(type=f32,ne=[256,"), HasSubstr("2 entries, 1 with a range")));
  EXPECT_THAT(vkbench(exporting).err, Not(HasSubstr("Verifying")));
  const auto exit_code = [&](const std::string& shape) {
    return vkbench({"lookup", "--table", path("table"), "--case", shape}).exit_code;
  };
  EXPECT_EQ(exit_code(kSmallSum), 0);
  EXPECT_EQ(exit_code("SUM_ROWS(ne=[201,6,1,1])"), 1);
  EXPECT_EQ(exit_code("SUM_ROWS(ne=[313,2,1,1])"), 0);
}

}  // namespace
}  // namespace vkb::test
