#include "jobs/tables/open_tables.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "lookup/fault.h"
#include "lookup/table_file.h"
#include "ops/registry.h"
#include "plan/translation.h"

namespace vkb {
namespace {

void check(vkbench_status status) {
  if (status < 0)
    throw Error(status == VKBENCH_ERROR_MEMORY ? ExitCode::Environment : ExitCode::BadInput, vkbench_last_error());
}

std::vector<lookup::StoredSection> all_sections(const std::vector<std::string>& paths) {
  std::vector<lookup::StoredSection> sections;
  try {
    for (const std::string& path : paths) {
      std::ranges::move(lookup::TableFile(path).sections([](auto&) { return true; }), std::back_inserter(sections));
    }
  } catch (const lookup::Fault& fault) {
    throw input_error("{}", fault.what());
  }
  return sections;
}

// An older table lacks the keys of our own that the op has gained since.
bool is_of(const Op& op, const lookup::OpKeys& stored) {
  lookup::OpKeys known = op_keys(op.name());
  std::erase_if(known.keys, [&](const lookup::Key& key) {
    return std::ranges::find(op.keys(), key.name, &CaseKey::name)->extension &&
           std::ranges::count(stored.keys, key) == 0;
  });
  return known == stored;
}

}  // namespace

OpenTables::OpenTables(const std::vector<std::string>& paths, const DeviceInfo& device)
    : tuning_(nullptr, vkbench_close) {
  const lookup::Device known = lookup_device(device);
  std::vector<const char*> names;
  for (const std::string& path : paths) names.push_back(path.c_str());
  vkbench_tuning* opened = nullptr;
  check(vkbench_open(names.data(), names.size(), &known.described(), &opened));
  tuning_.reset(opened);
}

std::optional<vkbench_plan> OpenTables::find(const std::string& case_text, uint32_t flags) const {
  vkbench_plan plan{};
  const vkbench_status status = vkbench_lookup(tuning_.get(), case_text.c_str(), flags, &plan);
  check(status);
  return status == VKBENCH_OK ? std::optional(plan) : std::nullopt;
}

std::string OpenTables::refusal(const std::string& case_text, uint32_t flags) const {
  vkbench_plan plan{};
  return vkbench_lookup(tuning_.get(), case_text.c_str(), flags, &plan) == VKBENCH_NO_MATCH ? plan.details : "";
}

std::vector<DeviceInfo> table_devices(const std::vector<std::string>& paths) {
  std::vector<DeviceInfo> devices;
  for (const lookup::StoredSection& section : all_sections(paths)) {
    if (section.audience.kind != lookup::Audience::Kind::Device) continue;
    DeviceInfo device;
    try {
      device = Json::parse(section.audience.description);
    } catch (const Json::exception&) {
      throw input_error("{} is damaged: the description of a device is not valid", join(paths, " or "));
    }
    if (std::ranges::count(devices, device.key(), &DeviceInfo::key) == 0) devices.push_back(device);
  }
  return devices;
}

std::string table_case_text(const std::vector<std::string>& paths, const std::string& given) {
  const CaseText parts = split_case(given);
  std::set<std::string> names;
  for (const Op* builtin : all_ops()) names.insert(builtin->name());
  const auto builtin = std::ranges::find(names, lower(parts.op), lower);
  const Op* op = builtin == names.end() ? nullptr : &find_op(*builtin);
  for (const lookup::StoredSection& section : all_sections(paths)) {
    for (const lookup::StoredFamily& family : section.families) {
      if (lower(family.op.name) == lower(parts.op) && !(op && is_of(*op, family.op))) return given;
      names.insert(family.op.name);
    }
  }
  if (!op) throw input_error("{}", unknown_name("op", parts.op, {names.begin(), names.end()}));
  return parse_case(given).text();
}

}  // namespace vkb
