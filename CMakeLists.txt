cmake_minimum_required(VERSION 3.25)
project(vkbench VERSION 0.1.0 DESCRIPTION "Benchmarks and tunes Vulkan compute kernels" LANGUAGES CXX)

option(VKBENCH_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VKBENCH_UNITY "Compile each folder of src/ as one file, which is several times faster" ON)
option(VKBENCH_WERROR "Treat warnings as errors" OFF)
option(VKBENCH_FUZZ "Instrument everything for tests/fuzz; needs Clang" OFF)
option(VKBENCH_INSTALL_LIBRARIES "Also install the libraries in use that are not the system's" ${LINUX})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ${VKBENCH_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# Only the references and the search are worth the compile time of full optimisation.
string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(full_optimisation $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:-O3>)
if(NOT MSVC)
  # Fused multiply-adds would make one seed search differently from one processor to the next.
  add_compile_options(-ffp-contract=off)
  add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion $<$<BOOL:${VKBENCH_WERROR}>:-Werror>)
endif()
if(VKBENCH_FUZZ)
  add_compile_options(-g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  set(full_optimisation "")
endif()

# Each folder of src/ is one library. The arguments are all that it may depend on.
function(vkbench_layer name)
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(vkb_${name} STATIC ${sources})
  target_include_directories(vkb_${name} PUBLIC src)
  target_link_libraries(vkb_${name} ${ARGN})
  set(layers ${layers} vkb_${name} PARENT_SCOPE)
endfunction()

add_subdirectory(src/lookup)
set(layers vkb_lookup)
vkbench_layer(core PUBLIC fmt::fmt Threads::Threads PRIVATE imported::uv imported::xxhash)
vkbench_layer(ops PUBLIC vkb_core)
vkbench_layer(kernel PUBLIC vkb_ops vkb_lookup PRIVATE imported::shaderc tomlplusplus::tomlplusplus
  nlohmann_json::nlohmann_json)
vkbench_layer(workload PUBLIC vkb_ops)
vkbench_layer(peer PUBLIC vkb_ops)
vkbench_layer(gpu PUBLIC vkb_core PRIVATE vkb_lookup Vulkan::Headers ${CMAKE_DL_LIBS})
vkbench_layer(worker PUBLIC vkb_kernel vkb_gpu PRIVATE imported::uv nlohmann_json::nlohmann_json)
vkbench_layer(store PUBLIC vkb_kernel vkb_lookup PRIVATE SQLite3::SQLite3 nlohmann_json::nlohmann_json)
vkbench_layer(tune PUBLIC vkb_worker vkb_store PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json ZLIB::ZLIB)
vkbench_layer(report PUBLIC vkb_tune vkb_workload nlohmann_json::nlohmann_json)
vkbench_layer(history PUBLIC vkb_report PRIVATE benchmark::benchmark)
vkbench_layer(table PUBLIC vkb_tune PRIVATE nlohmann_json::nlohmann_json)
vkbench_layer(dashboard PUBLIC vkb_history)
vkbench_layer(cli PUBLIC vkb_dashboard vkb_table vkb_peer PRIVATE CLI11::CLI11)

target_compile_options(vkb_ops PRIVATE ${full_optimisation})
# At -O3, g++ 15 takes the assignment of a std::variant for the freeing of a local variable.
target_compile_options(vkb_ops PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-free-nonheap-object>)
target_compile_options(vkb_tune PRIVATE ${full_optimisation})
set_property(SOURCE src/worker/judge.cpp PROPERTY COMPILE_OPTIONS ${full_optimisation})
set_property(SOURCE src/kernel/glsl.cpp PROPERTY COMPILE_DEFINITIONS VKBENCH_SHADERC_VERSION="${shaderc_version}")
set_property(SOURCE src/core/version.cpp PROPERTY COMPILE_DEFINITIONS VKBENCH_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS configs/* shaders/* examples/*.toml examples/*.comp examples/*.py
  src/lookup/include/vkbench/lookup.h src/runtime/*.h)
add_custom_command(OUTPUT embedded.cpp DEPENDS ${embedded} cmake/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=embedded.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(vkb_core PRIVATE ${PROJECT_BINARY_DIR}/embedded.cpp)

# Apart from the kernels, so that an edit of the page rebuilds one small file.
file(GLOB page CONFIGURE_DEPENDS src/dashboard/page/*)
add_custom_command(OUTPUT page_files.cpp DEPENDS ${page} cmake/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=page_files.cpp -DFOLDER=src/dashboard/page
    -DHEADER=dashboard/page.h -DFUNCTION=page_files -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(vkb_dashboard PRIVATE ${PROJECT_BINARY_DIR}/page_files.cpp)

# Asked again whenever the program changes, and after each commit.
find_package(Git QUIET)
file(GLOB git_log .git/logs/HEAD)
add_custom_command(OUTPUT commit.cpp DEPENDS ${layers} ${git_log} cmake/commit.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DGIT=${GIT_EXECUTABLE} -DOUTPUT=commit.cpp
    -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake)

# The program finds its libraries and its table by their paths from its own folder, so that it can be moved.
set(private_libraries ${CMAKE_INSTALL_LIBDIR}/vkbench)
file(RELATIVE_PATH bin_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/vkbench)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/vkbench)
set_property(SOURCE src/table/shipped.cpp PROPERTY COMPILE_DEFINITIONS VKBENCH_BIN_TO_DATA="${bin_to_data}")
file(ARCHIVE_EXTRACT INPUT ${PROJECT_SOURCE_DIR}/results/tuning.table.tar.xz DESTINATION ${PROJECT_BINARY_DIR}/share/vkbench TOUCH)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS results/tuning.table.tar.xz)

add_executable(vkbench src/cli/main.cpp ${PROJECT_BINARY_DIR}/commit.cpp)
add_executable(vkbench::vkbench ALIAS vkbench)
target_link_libraries(vkbench PRIVATE vkb_cli)
set_target_properties(vkbench PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_libraries}" UNITY_BUILD OFF)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # RPATH, not RUNPATH: it must also find the libraries of the libraries in a bundle.
  target_link_options(vkbench PRIVATE LINKER:--disable-new-dtags)
endif()
include(cmake/install.cmake)

if(VKBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
