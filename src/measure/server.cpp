#include "measure/worker.h"

#include <cstdio>

#include "base/error.h"
#include "base/os.h"
#include "measure/messages.h"
#include "measure/session.h"
#include "plan/compiler.h"
#include "plan/kernel.h"

namespace vkb {
namespace {

template <class Run>
Outcome outcome_of(Run run) {
  try {
    return run();
  } catch (const gpu::PipelineRefused& refusal) {
    return {Status::CompileError, refusal.what()};
  } catch (const gpu::OutOfMemory& failure) {
    return {Status::Skipped, failure.what()};
  }
}

Json perform(const Json& request, std::unique_ptr<Session>& session) {
  const std::string action = request.at("action");
  if (request.contains("own_op")) load_kernel(request.at("own_op").get<Sources>());
  if (request.contains("compile_seconds")) compiler_settings().timeout_seconds = request.at("compile_seconds");
  if (action == "list") {
    Json listed = Json::array();
    for (const DeviceInfo& device : gpu::list_devices()) {
      const DeviceInfo::Presence presence = device.presence.value_or(DeviceInfo::Presence());
      listed.push_back({device, presence.uuid, presence.pci_address});
    }
    return listed;
  }
  if (action == "check") return outcome_of([&] { return session->check(request.at("plan"), request.at("how")); });
  if (action == "time") return outcome_of([&] { return session->time(request.at("plan"), request.at("how")); });
  if (action == "evaluate") {
    return outcome_of([&] {
      return session->evaluate(request.at("plan"), request.at("case"), request.at("inputs").get<std::string>(),
                               request.at("output").get<std::string>());
    });
  }
  if (action == "build") return session->build(request.at("plans"));
  if (action == "ceilings") return session->ceilings();
  if (action == "open") {
    session = std::make_unique<Session>(request.at("device"), request.at("jobs"), request.at("timing"),
                                        request.at("hidden"), request.at("is_alone"));
  } else if (action == "draw") {
    session->draw(request.at("problem"));
  } else if (action == "load") {
    session->load(request.at("problem"));
  } else if (action == "prepare") {
    session->prepare(request.at("plans"));
  } else if (action == "share") {
    session->share_device(request.at("shared"));
  } else {
    throw std::logic_error("unknown request " + action);
  }
  return nullptr;
}

Json answer(const Json& request, std::unique_ptr<Session>& session) {
  try {
    return {{"result", perform(request, session)}};
  } catch (const gpu::DeviceLost& loss) {
    return {{"lost", loss.what()}};
  } catch (const Error& error) {
    return {{"error", error.what()}, {"code", error.code()}};
  } catch (const std::bad_alloc&) {
    return {{"error", "this machine ran out of memory; try a smaller case"}, {"code", ExitCode::Environment}};
  } catch (const std::exception& error) {
    return {{"error", error.what()}, {"code", ExitCode::Environment}};
  }
}

}  // namespace

void serve_as_worker() {
  disable_core_dumps();
  keep_freed_memory();
  Inbox inbox;
  std::unique_ptr<Session> session;
  while (true) {
    const Json reply = answer(inbox.next(), session);
    std::fflush(stdout);
    reply_to_parent(reply);
  }
}

}  // namespace vkb
