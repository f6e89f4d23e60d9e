#pragma once

#include "plan/compile_job.h"
#include "plan/kernel.h"

// Shaders of the languages that shaderc does not know.
namespace vkb {

// These two throw an input error.
void require_built_in_language(const std::string& shader);
void check_compile_command(const UserCommand& command);

// Changes when a program that the command names is replaced. Sources hold it under this key, so that their hash does
// too.
std::string compiler_stamp(const UserCommand& command);
std::string stamp_key(const UserCommand& command);

// Runs the pass's command on a copy of its files, so that it can read no file that the kernel's hash leaves out.
Compiled compile_by_command(const CompileJob& job, double timeout_seconds);

}  // namespace vkb
