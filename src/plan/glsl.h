#pragma once

#include "plan/compile_job.h"

namespace vkb {

// Runs shaderc in this process, which a shader may then crash or keep for ever; Compiler guards against that.
Compiled compile_glsl(const CompileJob& job);

// Pays for glslang's start-up, which takes longer than most shaders do.
void warm_up_glsl_compiler();

const std::string& glsl_compiler_version();

}  // namespace vkb
