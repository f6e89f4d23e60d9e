# Writes OUTPUT, a C++ file that names the commit of the checkout at ROOT. `git archive` fills in the first line.
set(commit "$Format:%h$")
if(EXISTS "${ROOT}/.git" AND GIT)
  execute_process(COMMAND "${GIT}" describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY "${ROOT}"
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+(-dirty)?$")
  set(commit unknown)
endif()
file(WRITE "${OUTPUT}" "#include \"cli/commit.h\"\n\nconst char* vkb::built_commit() { return \"${commit}\"; }\n")
