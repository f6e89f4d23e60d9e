#include "base/file_claims.h"
#include "base/files.h"
#include "base/os.h"
#include "base/process.h"
#include "cli/command.h"
#include "cli/commit.h"
#include "jobs/fleet.h"
#include "jobs/tuning/console.h"
#include "measure/worker.h"
#include "plan/compiler.h"

int main(int argc, char** argv) {
  using namespace vkb;
  ExitCode code = ExitCode::Environment;
  try {
    survive_failed_writes();
    use_utf8_bytes_for_output();
    std::vector<std::string> arguments = program_arguments(argc, argv);
    if (arguments.size() == 1 && arguments[0] == kCompilerArgument) serve_as_compiler();
    compiler_settings().program = executable_path();
    if (arguments.size() == 1 && arguments[0] == kWorkerArgument) serve_as_worker();
    if (!arguments.empty() && arguments[0] == kFleetArgument) {
      arguments.erase(arguments.begin());
      end_with_parent();
    }
    TemporaryFolder::remove_abandoned();
    code = run_command_line(arguments, built_commit());
  } catch (const Error& error) {
    print_error(error.what());
    code = error.code();
  } catch (const FileClash& clash) {
    print_error(clash.what());
    code = ExitCode::BadInput;
  } catch (const std::bad_alloc&) {
    print_error("this machine ran out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return static_cast<int>(code);
}
