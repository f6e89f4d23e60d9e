#include "cli/case_options.h"
#include "cli/console.h"
#include "cli/options.h"
#include "core/json.h"
#include "core/text.h"
#include "ops/registry.h"
#include "report/results_json.h"

namespace vkb {
namespace {

struct OpsFlags {
  void declare(Flags& flags) {
    flags.texts("--op", "NAME[,NAME]", ops, "Only these ops");
    flags.toggle("--json", json, "Print JSON");
  }
  std::vector<std::string> ops;
  bool json = false;
};

ExitCode list_ops(const OpsFlags& options) {
  const std::vector<const Op*> ops = ops_named(options.ops);
  Json listed = Json::array();
  std::string text;
  for (const Op* op : ops.empty() ? all_ops() : ops) {
    const std::string default_case = parse_case(op->name()).text();
    Json entry{
        {"name", op->name()}, {"default_case", default_case}, {"keys", Json::array()}, {"kernels", Json::array()}};
    text += (text.empty() ? "" : "\n") + default_case + "\n";
    for (const CaseKey& key : op->keys()) {
      entry["keys"].push_back(key.name);
      if (key.extension) text += fmt::format("  optional key {}={}\n", key.name, to_text(key.fallback));
    }
    for (const KernelPtr& kernel : builtin_kernels()) {
      if (kernel->op != op->name()) continue;
      Json parameters = Json::object();
      text += fmt::format("  {}{}: {}\n", kernel->name, kernel->baseline ? " (baseline)" : "", kernel->description);
      for (const Parameter& parameter : kernel->parameters) {
        parameters[parameter.name] = {{"values", parameter.values}, {"default", parameter.fallback.text()}};
        text += fmt::format("    {} = {}, default {}\n", parameter.name, to_text(parameter.values),
                            parameter.fallback.text());
      }
      entry["kernels"].push_back({{"name", kernel->name},
                                  {"baseline", kernel->baseline},
                                  {"description", kernel->description},
                                  {"params", parameters}});
    }
    listed.push_back(std::move(entry));
  }
  print_result(options.json ? to_json_text({{"schema", kJsonSchema}, {"ops", listed}}, 2) + "\n" : text);
  return ExitCode::Done;
}

}  // namespace

Command ops_command() {
  return make_command("ops", "List the ops, their kernels and their parameters", "vkbench ops --op GATED_LINEAR_ATTN",
                      list_ops);
}

}  // namespace vkb
