#include "measure/worker.h"

#include "base/error.h"
#include "base/process.h"
#include "measure/messages.h"
#include "ops/registry.h"
#include "plan/compiler.h"
#include "plan/own_ops.h"

namespace vkb {
namespace {

// For what no variant is to blame for: starting a driver, a reference on a slow CPU.
constexpr double kStartSeconds = 120;
constexpr double kLoadSeconds = 3600;

// A worker knows only the built-in ops until it is sent the manifest of another.
Json with_own_op(Json request, const std::string& case_text) {
  if (const KernelPtr kernel = defining_kernel(parse_case(case_text).op()))
    request.update({{"own_op", kernel->sources}, {"compile_seconds", compiler_settings().timeout_seconds}});
  return request;
}

}  // namespace

std::vector<std::string>& hidden_features() {
  static std::vector<std::string> features;
  return features;
}

class Worker::Link {
 public:
  struct Reply {
    Outcome failure;  // Ok, Timeout or Crashed.
    Json result = {};
    bool killed_from_outside = false;
  };

  explicit Link(WorkerOptions given) : options(std::move(given)) {}

  double timeout_seconds() const {
    // lavapipe compiles at the first dispatch, for up to half a minute.
    return options.timeout_seconds > 0 ? options.timeout_seconds : device.is_cpu() ? 60 : 10;
  }

  Reply call(const Json& request, double seconds) {
    if (!process_) {
      process_ = std::make_unique<Process>(
          Process::Options{{options.executable.string(), kWorkerArgument}, {}, kReplyDescriptor, true});
    }
    process_->send(frame(request));
    std::optional<Json> reply;
    const Process::Wait waited =
        process_->wait(seconds, [&] { return (reply = take_message(process_->received())).has_value(); });
    if (reply && reply->contains("error")) throw Error(reply->at("code"), reply->at("error"));
    if (reply && reply->contains("result")) return {{}, reply->at("result")};

    Reply failed{{Status::Crashed}};
    if (reply) {
      failed.failure.reason = reply->at("lost");
    } else if (waited == Process::Wait::TimedOut) {
      failed.failure = {Status::Timeout, fmt::format("it did not finish in {:g} s", seconds)};
    } else {
      failed.failure.reason = "the worker process ended with " + process_->ending();
      failed.killed_from_outside = is_sent_from_outside(process_->signal());
    }
    restart();
    return failed;
  }

  // For requests that run no variant. Tried twice: an earlier variant may have left the process or the device unwell.
  Json require(const std::string& doing, const std::function<Reply()>& attempt) {
    Reply reply = attempt();
    if (!reply.failure.ok()) reply = attempt();
    if (reply.failure.ok()) return reply.result;
    throw environment_error("{} failed: {}. Check the Vulkan driver, for example with vulkaninfo", doing,
                            reply.failure.reason);
  }

  void start() {
    if (opened) return;
    const Json open{{"action", "open"},         {"device", device.index},       {"jobs", options.jobs},
                    {"timing", options.timing}, {"is_alone", options.is_alone}, {"hidden", hidden_features()}};
    require("opening " + device.name, [&] { return call(open, kStartSeconds); });
    opened = true;
  }

  Reply call_opened(const Json& request, double seconds) {
    start();
    return call(request, seconds);
  }

  void ensure_loaded() {
    if (loaded == problem) return;
    loaded.reset();
    const Json request = with_own_op({{"action", "load"}, {"problem", problem}}, problem.case_text);
    const KernelPtr own = defining_kernel(parse_case(problem.case_text).op());
    if (!own || own->has_reference) {
      require("loading " + problem.case_text, [&] { return call_opened(request, kLoadSeconds); });
    } else if (const Outcome failure = call_opened(request, 3 * timeout_seconds()).failure; !failure.ok()) {
      throw check_error("the default configuration of {} stands in for a reference, and failed on {}: {}", own->name,
                        problem.case_text, failure.reason);
    }
    loaded = problem;
  }

  Outcome run_variant(const Json& request, double seconds) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      ensure_loaded();
      const Reply reply = call(request, seconds);
      if (reply.killed_from_outside) continue;
      return reply.failure.ok() ? reply.result.get<Outcome>() : reply.failure;
    }
    return {Status::Crashed, "the worker process was killed twice, perhaps for lack of memory"};
  }

  void restart() {
    process_.reset();
    opened = false;
    loaded.reset();
  }

  WorkerOptions options;
  DeviceInfo device;
  Problem problem;
  bool opened = false;
  std::optional<Problem> loaded;

 private:
  std::unique_ptr<Process> process_;
};

Worker::Worker(WorkerOptions options) : link_(std::make_unique<Link>(std::move(options))) {}
Worker::~Worker() = default;

std::vector<DeviceInfo> Worker::list_devices() {
  std::vector<DeviceInfo> devices;
  for (const Json& listed :
       link_->require("listing the Vulkan devices", [&] { return link_->call({{"action", "list"}}, kStartSeconds); })) {
    DeviceInfo& device = devices.emplace_back(listed.at(0));
    device.presence = {listed.at(1), listed.at(2)};
    device.hide(hidden_features());
  }
  survey_machine(devices, environment_variable("CUDA_VISIBLE_DEVICES").value_or(""));
  return devices;
}

void Worker::open(const DeviceInfo& device) {
  if (!link_->device.name.empty()) link_->restart();
  link_->device = device;
}

WorkerOptions& Worker::options() { return link_->options; }
void Worker::start() { link_->start(); }
bool Worker::has_started() const { return link_->opened; }
bool Worker::has_loaded(const Problem& problem) const { return link_->loaded == problem; }

void Worker::draw(const Problem& problem) {
  // The reference of a user's op may be its kernel.
  if (defining_kernel(parse_case(problem.case_text).op())) return;
  link_->loaded.reset();
  // After a failure, load() draws again and reports it.
  link_->call_opened({{"action", "draw"}, {"problem", problem}}, kLoadSeconds);
}

const DeviceInfo& Worker::device() const { return link_->device; }

void Worker::load(const Problem& problem) {
  link_->problem = problem;
  link_->ensure_loaded();
}

void Worker::prepare(const std::vector<const Plan*>& plans) {
  if (plans.empty()) return;
  Json request{{"action", "prepare"}, {"plans", Json::array()}};
  for (const Plan* plan : plans) request["plans"].push_back(*plan);
  // A failure names no culprit, so it is dropped: each pipeline is then created by the first request that needs it.
  link_->call_opened(request, link_->timeout_seconds() * static_cast<double>(plans.size()));
}

Outcome Worker::check(const Plan& plan, const CheckRequest& request) {
  return link_->run_variant({{"action", "check"}, {"plan", plan}, {"how", request}},
                            link_->timeout_seconds() * request.repeats);
}

Outcome Worker::time(const Plan& plan, const TimingRequest& request) {
  // Heating, and the many runs of a slow but finite kernel, are not a hang.
  constexpr double heating_seconds = 5;
  return link_->run_variant({{"action", "time"}, {"plan", plan}, {"how", request}},
                            2 * link_->timeout_seconds() + heating_seconds);
}

Ceilings Worker::ceilings() {
  return link_->require("measuring the ceilings",
                        [&] { return link_->call_opened({{"action", "ceilings"}}, kStartSeconds); });
}

std::vector<Built> Worker::build(const std::vector<Plan>& plans) {
  const double seconds = kStartSeconds + link_->timeout_seconds() * static_cast<double>(plans.size());
  const Link::Reply reply = link_->call_opened({{"action", "build"}, {"plans", plans}}, seconds);
  if (reply.failure.ok()) return reply.result;
  if (plans.size() == 1) return {{reply.failure}};
  // One of them ended the driver.
  std::vector<Built> each;
  for (const Plan& plan : plans) each.push_back(build({plan}).front());
  return each;
}

void Worker::share_device(bool shared) {
  link_->require("heating",
                 [&] { return link_->call_opened({{"action", "share"}, {"shared", shared}}, kStartSeconds); });
}

Outcome Worker::evaluate(const Plan& plan, const std::string& case_text, const std::filesystem::path& inputs,
                         const std::filesystem::path& output) {
  const Json request{{"action", "evaluate"},
                     {"plan", plan},
                     {"case", case_text},
                     {"inputs", inputs.string()},
                     {"output", output.string()}};
  const Link::Reply reply =
      link_->call_opened(with_own_op(request, case_text), kStartSeconds + link_->timeout_seconds());
  return reply.failure.ok() ? reply.result.get<Outcome>() : reply.failure;
}

}  // namespace vkb
