# Writes OUTPUT, a C++ file that holds the files of ROOT/configs and ROOT/shaders, and those that `init` and `export` copy.
file(GLOB_RECURSE paths RELATIVE "${ROOT}" "${ROOT}/configs/*" "${ROOT}/shaders/*"
  "${ROOT}/examples/*.toml" "${ROOT}/examples/*.comp" "${ROOT}/examples/*.py"
  "${ROOT}/src/lookup/include/vkbench/lookup.h" "${ROOT}/src/runtime/*.h")
set(header base/embedded.h)
set(function embedded_files)
# Or those that match PATTERN, for the FUNCTION that HEADER declares.
if(DEFINED PATTERN)
  file(GLOB paths RELATIVE "${ROOT}" "${ROOT}/${PATTERN}")
  set(header "${HEADER}")
  set(function "${FUNCTION}")
endif()
set(entries "")
foreach(path IN LISTS paths)
  file(READ "${ROOT}/${path}" content)
  string(APPEND entries "      {\"${path}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"${header}\"

const std::map<std::string_view, std::string_view>& vkb::${function}() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
")
