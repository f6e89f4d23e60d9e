#include "plan/compiler_process.h"

#include <atomic>

#include "base/error.h"
#include "base/messages.h"
#include "base/os.h"
#include "base/text.h"
#include "plan/glsl.h"
#include "plan/sources_json.h"

namespace vkb {
namespace {

constexpr uint64_t kCompilerMemoryBytes = uint64_t{1} << 30;
constexpr int kOutOfMemoryExitCode = 77;
constexpr auto kMemoryCheckInterval = std::chrono::milliseconds(10);
constexpr double kCompilerStartSeconds = 120;
constexpr std::string_view kTimeoutWords = ": the compiler ran out of time";

// Resident memory is watched, since a limit on the address space would stop a sanitiser from starting.
[[noreturn]] void watch_memory(const std::atomic<bool>& compiling) {
  while (true) {
    compiling.wait(false);
    std::this_thread::sleep_for(kMemoryCheckInterval);
    if (resident_bytes() > kCompilerMemoryBytes) std::_Exit(kOutOfMemoryExitCode);
  }
}

Json compile_request(const Json& request) {
  const Sources sources = request.at("sources");
  Compiled compiled;
  try {
    compiled = compile_glsl({&sources, request.at("shader"), "", request.at("defines"), request.at("optimize"),
                             request.at("vulkan13"), request.at("entry")});
  } catch (const std::bad_alloc&) {
    std::_Exit(kOutOfMemoryExitCode);
  }
  return {{"status", compiled.outcome.status},
          {"reason", compiled.outcome.reason},
          {"spirv", to_binary(spirv_bytes(compiled.spirv))},
          {"resident", resident_bytes()}};
}

Outcome compile_failure(const CompileJob& job, const std::string& problem) {
  return {Status::CompileError, fmt::format("{}: the compiler {}", job.sources->display_path(job.shader), problem)};
}

}  // namespace

void serve_as_compiler() {
  disable_core_dumps();
  Inbox inbox;
  warm_up_glsl_compiler();
  reply_to_parent("ready");
  std::atomic<bool> compiling = false;
  std::thread(watch_memory, std::cref(compiling)).detach();
  while (true) {
    const Json request = inbox.next();
    compiling = true;
    compiling.notify_one();
    reply_to_parent(compile_request(request));
    compiling = false;
  }
}

void CompilerProcess::start() {
  auto process = std::make_unique<Process>(Process::Options{
      .command = {program_.string(), kCompilerArgument}, .output_descriptor = kReplyDescriptor, .detached = true});
  const Process::Wait waited =
      process->wait(kCompilerStartSeconds, [&] { return take_message(process->received()).has_value(); });
  if (waited != Process::Wait::Done) {
    throw environment_error("the shader compiler did not start: it {}",
                            waited == Process::Wait::Ended ? "ended with " + process->ending() : "hangs");
  }
  process_ = std::move(process);
}

CompilerProcess::Attempt CompilerProcess::compile(const CompileJob& job, double seconds) {
  const std::string request = frame({{"sources", *job.sources},
                                     {"shader", job.shader},
                                     {"defines", job.defines},
                                     {"optimize", job.optimize},
                                     {"vulkan13", job.vulkan13},
                                     {"entry", job.entry}});
  // A kill from outside is no fault of the shader, unless it happens again.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!process_) start();
    std::unique_ptr<Process> process = std::move(process_);
    const double started = now_seconds();
    process->send(request);
    std::optional<Json> reply;
    const Process::Wait waited =
        process->wait(seconds, [&] { return (reply = take_message(process->received())).has_value(); });
    const double took = now_seconds() - started;
    if (reply) {
      // What one shader left behind must not count against the next.
      if (reply->at("resident").get<uint64_t>() < kCompilerMemoryBytes / 2) process_ = std::move(process);
      return {{{reply->at("status"), reply->at("reason")}, spirv_words(from_binary(reply->at("spirv")))}, took};
    }
    if (waited == Process::Wait::TimedOut)
      return {{compile_timeout(job, fmt::format("after {:.3g} s", seconds))}, took, true};
    if (process->exit_code() == kOutOfMemoryExitCode) {
      const std::string limit = format_bytes(kCompilerMemoryBytes);
      return {{compile_failure(job, "ran out of memory; its limit is " + limit)}, took, true};
    }
    if (!is_sent_from_outside(process->signal()))
      return {{compile_failure(job, "crashed with " + process->ending())}, took};
  }
  return {{compile_failure(job, "was killed twice, perhaps for lack of memory")}, 0, true};
}

Outcome compile_timeout(const CompileJob& job, const std::string& explanation) {
  return {Status::Timeout, fmt::format("{}{} {}", job.sources->display_path(job.shader), kTimeoutWords, explanation)};
}

bool is_compile_timeout(const Outcome& outcome) {
  return outcome.status == Status::Timeout && outcome.reason.find(kTimeoutWords) != std::string::npos;
}

}  // namespace vkb
