#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "jobs/jobs.h"
#include "jobs/tables/open_tables.h"
#include "jobs/tables/renewal.h"
#include "jobs/tuning/console.h"
#include "jobs/tuning/tuner.h"
#include "ops/registry.h"
#include "output/plan_output.h"
#include "output/results_json.h"
#include "output/table_formats.h"
#include "plan/translation.h"

namespace vkb {
namespace {

// This machine's device or, where --device names none here or there is no driver, one of those on record.
DeviceInfo wanted_device(const std::string& wish, const std::function<std::vector<DeviceInfo>()>& recorded) {
  try {
    return choose_device(Worker().list_devices(), wish);
  } catch (const Error& error) {
    const std::vector<DeviceInfo> devices = recorded();
    if (const auto stored = recorded_device(devices, wish)) return *stored;
    if (devices.empty()) throw;
    std::vector<std::string> names;
    for (const DeviceInfo& device : devices) names.push_back(device.name);
    throw Error(error.code(), fmt::format("{}. On record: {}", error.what(), join(names, "; ")));
  }
}

std::optional<Json> ask(const std::vector<std::string>& tables, const DeviceInfo& device, const std::string& case_text,
                        uint32_t flags) {
  const OpenTables open(tables, device);
  const auto plan = open.find(case_text, flags);
  if (!plan) return std::nullopt;
  Json json = plan_json(*plan);
  json.update({{"case", case_text}, {"device", device_json(device)}, {"source", tables.at(plan->table)}});
  return json;
}

// What to add to a message of no match, where a flag would find one.
std::string remedy(const std::vector<std::string>& tables, const DeviceInfo& device, const std::string& case_text,
                   uint32_t flags) {
  const auto found = ask(tables, device, case_text, flags | VKBENCH_ALLOW_UNVERIFIED | VKBENCH_ALLOW_ZEROED_SCRATCH);
  if (!found) return "";
  if (found->at("match") == "exact" || found->at("match") == "neighbour")
    return ". There is one whose scratch must start at zero, which --allow-zeroed-scratch shows";
  return fmt::format(
      ". There is one that was not verified on this GPU and driver (match {}), which --allow-unverified shows",
      found->at("match").get<std::string>());
}

Json from_tables(const LookupOptions& options) {
  if (!options.common.database.empty()) throw input_error("give --db or --table, not both");
  if (parse_cache_mode(options.common.cache) != CacheMode::Warm)
    throw input_error("--cache is for a database; a table holds the one mode that it was exported with");
  const std::string case_text = table_case_text(options.tables, options.case_text);
  const DeviceInfo device = wanted_device(options.common.device, [&] { return table_devices(options.tables); });
  if (auto json = ask(options.tables, device, case_text, options.flags())) return *json;
  throw check_error("no table has an {} plan for {} on {}: {}. `SELECT * FROM entries` lists the verified ranges{}",
                    name_of(options.common.precision().value_or(Precision::F32)), case_text, device.name,
                    OpenTables(options.tables, device).refusal(case_text, options.flags()),
                    remedy(options.tables, device, case_text, options.flags()));
}

// The winner of this very case or, if it has none, all of the op on the vendor's devices.
std::string table_of(Database& database, const DeviceInfo& device, const Question& question, bool has_winner,
                     bool unverified) {
  TableRequest request{.cache = question.cache, .trust_other_compilers = unverified};
  request.wants_device = [&](const DeviceInfo& other) {
    return has_winner ? other.key() == device.key() : other.property("vendor_id") == device.property("vendor_id");
  };
  request.wants_case = [&](const std::string& text) {
    return has_winner ? text == question.shape.text() : text.starts_with(spoken_name(question.shape.op()) + "(");
  };
  if (has_winner) request.note = print_note;
  return table_export(assemble_table(database, request));
}

// On the spot, if the device is here: the case's own winner or, if it has none, the one whose range held it.
void check_again(const LookupOptions& options, Database& database, const DeviceInfo& device, const Question& question) {
  const bool is_tuned = database.best(question, kPrecisions.back()).has_value();
  const auto stored = is_tuned ? question.shape : former_lender(database, question);
  if (!stored) return;
  const bool stale = needs_recheck(database, {*stored, question.cache}, device);
  const auto is_it = [&](const DeviceInfo& local) {
    return local.key() == device.key() && local.driver_version == device.driver_version;
  };
  if ((is_tuned && !stale) || std::ranges::none_of(local_devices(), is_it)) return;
  TableRequest request{question.cache};
  request.wants_device = is_it;
  request.wants_case = [&](const std::string& text) { return text == stored->text(); };
  renew_winners(database, request, device,
                {.command = "lookup",
                 .worker = {.timeout_seconds = options.common.timeout_seconds()},
                 .progress = console_progress(std::make_shared<std::string>()),
                 .with_ranges = !is_tuned});
}

// By way of a table, so that a database answers as its export will. Unless the database was named, the shipped table
// stands behind it.
Json from_database(const LookupOptions& options) {
  const Question question = options.common.question(options.common.stored_case(options.case_text));
  const Precision precision = options.common.precision().value_or(Precision::F32);
  const bool is_named = !options.common.database.empty();
  const auto database = options.common.existing_database();
  if (!database && is_named) throw no_database(options.common.database);
  std::vector<std::string> tables;
  if (!is_named) tables = shipped_tables(question.cache);
  const DeviceInfo device = wanted_device(options.common.device, [&] {
    auto devices = database ? database->devices() : std::vector<DeviceInfo>();
    const std::string& wish = options.common.device;
    if (is_named || wish.empty() || recorded_device(devices, wish)) return devices;
    std::ranges::copy(table_devices(shipped_tables(CacheMode::Warm)), std::back_inserter(devices));
    return devices;
  });

  std::optional<Choice> choice;
  const TemporaryFolder folder;
  if (database) {
    database->select(device);
    check_again(options, *database, device, question);
    choice = database->best(question, precision);
    write_file(folder / "table", table_of(*database, device, question, choice.has_value(), options.unverified));
    if (choice) tables.clear();
    tables.insert(tables.begin(), (folder / "table").string());
  }
  auto json = tables.empty() ? std::nullopt : ask(tables, device, question.shape.text(), options.flags());
  const auto stale = choice ? staleness(*choice, question.shape, device, database->current_kernels()) : std::nullopt;
  if (!json && choice && !choice->is_verified_on(device)) {
    throw check_error("the winner, {}, is stale, since {}. On {}, `vkbench lookup` or `run` checks it again{}",
                      choice->winner.label(), stale->reason, device.name,
                      choice->verification < kVerification ? "" : "; --allow-unverified shows it as it is");
  }
  std::string hint = json || tables.empty() ? "" : remedy(tables, device, question.shape.text(), options.flags());
  if (!json && choice) throw check_error("the winner, {}, cannot be served{}", choice->winner.label(), hint);
  if (!json) {
    const CacheMode other = question.cache == CacheMode::Warm ? CacheMode::Cold : CacheMode::Warm;
    const std::vector<std::string> shipped = is_named ? std::vector<std::string>{} : shipped_tables(other);
    if ((database && database->best({question.shape, other}, precision)) ||
        (!shipped.empty() && ask(shipped, device, question.shape.text(), options.flags())))
      hint += fmt::format(". There is one for --cache {}", name_of(other));
    throw check_error("no {} winner with a {} cache is stored for {} on {}{}{}", name_of(precision),
                      name_of(question.cache), question.shape.text(), device.name,
                      database ? "" : fmt::format("; {}", no_database("").what()), hint);
  }
  if (database && json->at("source") == tables.front())
    (*json)["source"] = database_path(options.common.database).string();
  else
    print_note("This plan is from the table that comes with vkbench. `vkbench run` tunes on your own GPU.");
  for (const auto& variant :
       {choice ? std::optional(choice->winner) : std::nullopt, choice ? choice->plain : std::nullopt}) {
    if (!variant || json->at("source_hash") != variant->kernel->source_hash || json->at("config") != variant->config)
      continue;
    json->update(variant_json(*variant));
    (*json)["match"] = stale ? stale->match : "exact";
    if (stale) print_note(fmt::format("This winner is stale: {}. `vkbench run` renews it.", stale->reason));
  }
  return *json;
}

}  // namespace

ExitCode look_up(const LookupOptions& options) {
  const Json json = options.tables.empty() ? from_database(options) : from_tables(options);
  print_result(options.common.json ? json_document(json) : plan_text(json));
  return ExitCode::Done;
}

}  // namespace vkb
