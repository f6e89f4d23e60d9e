find_package(Threads REQUIRED)
find_package(Vulkan 1.3.239 REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(tomlplusplus REQUIRED)

# CMake 4.3 renamed this target.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 INTERFACE IMPORTED)
  target_link_libraries(SQLite3::SQLite3 INTERFACE SQLite::SQLite3)
endif()

# For libraries that ship no CMake package. A Vulkan SDK is searched too.
function(vkbench_import name header)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${Vulkan_INCLUDE_DIRS} REQUIRED)
  find_library(${name}_LIBRARY NAMES ${ARGN} HINTS ENV VULKAN_SDK PATH_SUFFIXES lib REQUIRED)
  add_library(imported::${name} UNKNOWN IMPORTED)
  set_target_properties(imported::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

vkbench_import(shaderc shaderc/shaderc.hpp shaderc_shared shaderc)
vkbench_import(uv uv.h uv)
if(WIN32)
  # For a static libuv.
  target_link_libraries(imported::uv INTERFACE dbghelp iphlpapi psapi userenv ws2_32)
endif()
vkbench_import(xxhash xxhash.h xxhash)

# Libraries of headers alone. glslang carries a copy of Khronos's, for where spirv-headers is missing.
find_path(spirv_INCLUDE_DIR spirv.hpp11 HINTS ${Vulkan_INCLUDE_DIRS} PATH_SUFFIXES spirv/unified1 glslang/SPIRV REQUIRED)
find_path(utfcpp_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_path(boost_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)
add_library(imported::headers INTERFACE IMPORTED)
target_include_directories(imported::headers INTERFACE ${spirv_INCLUDE_DIR} ${utfcpp_INCLUDE_DIR} ${boost_INCLUDE_DIR})

# Debian 12's libshaderc.so lacks most of glslang, and crashes when given the rest. Its static libraries work.
include(CheckCXXSourceCompiles)
block()
  set(CMAKE_REQUIRED_LIBRARIES imported::shaderc)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("#include <shaderc/shaderc.h>\nint main() { shaderc_compiler_initialize(); }" shaderc_links)
endblock()
if(NOT shaderc_links)
  find_library(shaderc_static_LIBRARY shaderc_combined REQUIRED)
  set_target_properties(imported::shaderc PROPERTIES IMPORTED_LOCATION "${shaderc_static_LIBRARY}")
  target_link_libraries(imported::shaderc INTERFACE
    glslang SPIRV MachineIndependent GenericCodeGen OGLCompiler OSDependent SPIRV-Tools-opt SPIRV-Tools)
endif()

# shaderc's headers state no version. Without a pkg-config file, a digest of the library tells versions apart.
cmake_path(GET shaderc_LIBRARY PARENT_PATH shaderc_folder)
if(EXISTS "${shaderc_folder}/pkgconfig/shaderc.pc")
  file(STRINGS "${shaderc_folder}/pkgconfig/shaderc.pc" shaderc_version REGEX "^Version:")
  string(REGEX MATCH "[0-9]+\\.[0-9]+" shaderc_version "${shaderc_version}")
endif()
if(NOT shaderc_version)
  file(SHA1 "${shaderc_LIBRARY}" shaderc_version)
  string(SUBSTRING "${shaderc_version}" 0 8 shaderc_version)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${shaderc_LIBRARY}")
