#include "base/process.h"

#include <uv.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#ifndef _WIN32
#include <unistd.h>
#endif

#include "base/error.h"
#include "base/os.h"
#include "base/temporary_path.h"

namespace vkb {
namespace {

constexpr size_t kBlockBytes = 1 << 16;

uv_stream_t* as_stream(uv_pipe_t& pipe) { return reinterpret_cast<uv_stream_t*>(&pipe); }

std::vector<std::string> environment_with(std::map<std::string, std::string> variables) {
  uv_env_item_t* items = nullptr;
  int count = 0;
  if (uv_os_environ(&items, &count) == 0) {
    for (int i = 0; i < count; ++i) variables.emplace(items[i].name, items[i].value);
    uv_os_free_environ(items, count);
  }
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

uv_stdio_container_t pipe_to(uv_pipe_t& pipe, int direction) {
  uv_stdio_container_t container{};
  container.flags = static_cast<uv_stdio_flags>(UV_CREATE_PIPE | direction);
  container.data.stream = as_stream(pipe);
  return container;
}

uv_stdio_container_t inherited(int descriptor) {
  uv_stdio_container_t container{};
  container.flags = UV_INHERIT_FD;
  container.data.fd = descriptor;
  return container;
}

}  // namespace

struct Process::State {
  State() {
    if (const int error = uv_loop_init(&loop))
      throw environment_error("cannot start a process: {}", uv_strerror(error));
    loop.data = this;
    uv_timer_init(&loop, &timer);
    for (uv_pipe_t* pipe : {&input, &output, &errors}) uv_pipe_init(&loop, pipe, 0);
  }
  ~State() {
    uv_walk(&loop, [](uv_handle_t* handle, void*) { uv_close(handle, nullptr); }, nullptr);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  static State& of(const uv_loop_t* owner) { return *static_cast<State*>(owner->data); }

  void collect(uv_pipe_t& pipe) {
    ++open_outputs;
    uv_read_start(
        as_stream(pipe),
        [](uv_handle_t* handle, size_t, uv_buf_t* buffer) {
          *buffer = uv_buf_init(of(handle->loop).block.data(), kBlockBytes);
        },
        [](uv_stream_t* stream, ssize_t bytes, const uv_buf_t* buffer) {
          if (bytes >= 0) {
            of(stream->loop).received.append(buffer->base, bytes);
          } else {
            --of(stream->loop).open_outputs;
            uv_read_stop(stream);
          }
        });
  }

  uv_loop_t loop{};
  uv_process_t process{};
  uv_pipe_t input{};
  uv_pipe_t output{};
  uv_pipe_t errors{};
  uv_timer_t timer{};
  std::array<char, kBlockBytes> block{};
  std::string received;
  int open_outputs = 0;
  bool timed_out = false;
  bool exited = false;
  int exit_code = 0;
  int signal = 0;
};

Process::Process(const Options& options) : state_(std::make_unique<State>()) {
  std::vector<std::string> command = options.command;
  std::vector<std::string> environment = environment_with(options.environment);
  std::vector<char*> arguments = pointers_to(command);
  std::vector<char*> variables = pointers_to(environment);
  const bool collects_errors = options.output_descriptor == 1 && !options.shows_errors && !options.in_foreground;
  std::vector<uv_stdio_container_t> streams(std::max(3, options.output_descriptor + 1), inherited(2));
  streams[0] = options.in_foreground ? inherited(0) : pipe_to(state_->input, UV_READABLE_PIPE);
  if (!options.in_foreground) streams[options.output_descriptor] = pipe_to(state_->output, UV_WRITABLE_PIPE);
  if (options.keeps_output) streams[1] = inherited(1);
  if (collects_errors) streams[2] = pipe_to(state_->errors, UV_WRITABLE_PIPE);

  uv_process_options_t spawn{};
  spawn.file = arguments[0];
  spawn.args = arguments.data();
  spawn.env = variables.data();
  if (!options.folder.empty()) spawn.cwd = options.folder.c_str();
  spawn.flags = (options.in_foreground ? 0 : UV_PROCESS_WINDOWS_HIDE) | (options.detached ? UV_PROCESS_DETACHED : 0);
  spawn.stdio = streams.data();
  spawn.stdio_count = static_cast<int>(streams.size());
  spawn.exit_cb = [](uv_process_t* process, int64_t exit_code, int signal) {
    State& state = State::of(process->loop);
    state.exited = true;
    state.exit_code = static_cast<int>(exit_code);
    state.signal = signal;
  };
  if (const int error = uv_spawn(&state_->loop, &state_->process, &spawn)) {
    throw input_error("cannot run {}: {}", command[0], uv_strerror(error));
  }
  if (!options.in_foreground) state_->collect(state_->output);
  if (collects_errors) state_->collect(state_->errors);
}

Process::~Process() {
  if (state_->exited) return;
  kill_session(uv_process_get_pid(&state_->process));
  uv_process_kill(&state_->process, SIGKILL);
  // Bounded: a process that is stuck in a GPU driver dies only when the driver lets go.
  wait(10, [&] { return state_->exited; });
}

void Process::send(std::string bytes) {
  struct Write {
    uv_write_t request;
    std::string bytes;
  };
  auto* write = new Write{{}, std::move(bytes)};
  write->request.data = write;
  const uv_buf_t buffer = uv_buf_init(write->bytes.data(), static_cast<unsigned>(write->bytes.size()));
  // A failed write means that the child has ended, which wait() reports.
  const auto release = [](uv_write_t* request, int) { delete static_cast<Write*>(request->data); };
  if (uv_write(&write->request, as_stream(state_->input), &buffer, 1, release) != 0) delete write;
}

void Process::interrupt() {
  if (!state_->exited) uv_process_kill(&state_->process, SIGINT);
}

Process::Wait Process::wait(double seconds, const std::function<bool()>& done) {
  State& state = *state_;
  state.timed_out = false;
  uv_update_time(&state.loop);
  const auto on_time = [](uv_timer_t* timer) {
    State::of(timer->loop).timed_out = true;
    uv_stop(timer->loop);
  };
  uv_timer_start(&state.timer, on_time, static_cast<uint64_t>(seconds * 1000) + 1, 0);
  while (true) {
    if (done()) return Wait::Done;
    if (state.exited && state.open_outputs == 0) return Wait::Ended;
    if (state.timed_out) return Wait::TimedOut;
    uv_run(&state.loop, UV_RUN_ONCE);
  }
}

std::string& Process::received() { return state_->received; }
int Process::exit_code() const { return state_->exit_code; }
int Process::signal() const { return state_->signal; }
std::string Process::ending() const {
  return signal() != 0 ? signal_name(signal()) : fmt::format("exit code {}", exit_code());
}

bool read_descriptor(int descriptor, std::string& append_to) {
  std::array<char, kBlockBytes> block{};
  const uv_buf_t buffer = uv_buf_init(block.data(), kBlockBytes);
  uv_fs_t request;
  int bytes = UV_EINTR;
  while (bytes == UV_EINTR) {
    bytes = uv_fs_read(nullptr, &request, descriptor, &buffer, 1, -1, nullptr);
    uv_fs_req_cleanup(&request);
  }
  if (bytes > 0) append_to.append(block.data(), bytes);
  return bytes > 0;
}

bool write_descriptor(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const uv_buf_t buffer = uv_buf_init(const_cast<char*>(bytes.data()), static_cast<unsigned>(bytes.size()));
    uv_fs_t request;
    const int written = uv_fs_write(nullptr, &request, descriptor, &buffer, 1, -1, nullptr);
    uv_fs_req_cleanup(&request);
    if (written <= 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

void become(std::vector<std::string> command, const std::map<std::string, std::string>& environment) {
#ifdef _WIN32
  // The console gives Ctrl-C to the program too, which decides whether to end. Unlike ignoring it, this is not
  // inherited.
  SetConsoleCtrlHandler([](DWORD) -> BOOL { return TRUE; }, TRUE);
  Process program(
      {.command = std::move(command), .environment = environment, .in_foreground = true, .keeps_output = true});
  while (program.wait(3600, [] { return false; }) != Process::Wait::Ended) {
  }
  std::_Exit(program.exit_code());
#else
  for (const auto& [name, value] : environment) uv_os_setenv(name.c_str(), value.c_str());
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_DFL);
  execvp(command[0].c_str(), pointers_to(command).data());
  throw input_error("cannot run {}: {}", command[0], uv_strerror(uv_translate_sys_error(errno)));
#endif
}

void exit_as_orphan() {
  TemporaryPath::remove_every_one();
  kill_session(uv_os_getpid());
  std::_Exit(0);
}

void end_with_parent() {
  std::thread([] {
    for (std::string ignored; read_descriptor(0, ignored);) ignored.clear();
    exit_as_orphan();
  }).detach();
}

}  // namespace vkb
