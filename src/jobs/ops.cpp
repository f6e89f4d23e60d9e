#include "base/json.h"
#include "base/text.h"
#include "jobs/case_options.h"
#include "jobs/jobs.h"
#include "jobs/options.h"
#include "jobs/tuning/console.h"
#include "ops/registry.h"
#include "output/results_json.h"

namespace vkb {

ExitCode print_ops(const OpsOptions& options) {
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
  print_result(options.json ? json_document({{"ops", listed}}) : text);
  return ExitCode::Done;
}

}  // namespace vkb
