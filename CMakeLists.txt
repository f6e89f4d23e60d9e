cmake_minimum_required(VERSION 3.25)
project(vkbench VERSION 0.2.0 DESCRIPTION "Benchmarks and tunes Vulkan compute kernels" LANGUAGES CXX)

option(VKBENCH_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VKBENCH_UNITY "Compile each folder of src/ as one file, which is several times faster" ON)
option(VKBENCH_WERROR "Treat warnings as errors" OFF)
option(VKBENCH_SANITIZE "Build with ASan and UBSan" OFF)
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
if(MINGW)
  # A folder's unity file can have more sections than a plain object file holds.
  add_compile_options(-Wa,-mbig-obj)
endif()
if(VKBENCH_FUZZ OR VKBENCH_SANITIZE)
  add_compile_options(-g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  if(VKBENCH_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
  else()
    # Checks of every pointer would more than double the time to compile, and ASan finds most of what they do.
    add_compile_options(-Og -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr
      $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  endif()
  add_link_options(-fsanitize=address,undefined)
  set(full_optimisation "")
endif()

# Each folder of src/ is one library. The arguments are all that it may depend on.
function(vkbench_library folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(vkb_${name} STATIC ${sources})
  target_include_directories(vkb_${name} PUBLIC src)
  target_link_libraries(vkb_${name} ${ARGN})
  set(libraries ${libraries} vkb_${name} PARENT_SCOPE)
endfunction()

set(private_libraries ${CMAKE_INSTALL_LIBDIR}/vkbench)
add_subdirectory(src/lookup)
add_subdirectory(src/layer)
set(libraries vkb_lookup vkb_layer)
set(json nlohmann_json::nlohmann_json)
vkbench_library(base PUBLIC fmt::fmt Threads::Threads vkb_lookup PRIVATE imported::uv imported::xxhash imported::headers)
vkbench_library(ops PUBLIC vkb_base)
vkbench_library(plan PUBLIC vkb_ops imported::headers PRIVATE imported::shaderc tomlplusplus::tomlplusplus ${json})
vkbench_library(measure/vulkan PUBLIC vkb_base PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
vkbench_library(measure PUBLIC vkb_plan vkb_vulkan PRIVATE imported::uv ${json})
vkbench_library(store PUBLIC vkb_plan PRIVATE SQLite3::SQLite3 ${json})
vkbench_library(search PUBLIC vkb_store PRIVATE benchmark::benchmark ${json} ZLIB::ZLIB)
vkbench_library(history PUBLIC vkb_store)
vkbench_library(ggml PUBLIC vkb_ops)
vkbench_library(output PUBLIC vkb_history vkb_ggml ${json} PRIVATE benchmark::benchmark)
vkbench_library(output/dashboard PUBLIC vkb_output)
vkbench_library(jobs/tuning PUBLIC vkb_measure vkb_search vkb_output)
vkbench_library(jobs/tables PUBLIC vkb_tuning)
vkbench_library(jobs/engine PUBLIC vkb_tables vkb_layer)
vkbench_library(jobs/imports PUBLIC vkb_output)
vkbench_library(jobs/starter PUBLIC vkb_plan ${json})
vkbench_library(jobs PUBLIC vkb_starter vkb_imports vkb_engine vkb_dashboard)
vkbench_library(cli PUBLIC vkb_jobs PRIVATE CLI11::CLI11)

target_compile_options(vkb_ops PRIVATE ${full_optimisation})
# At -O3, g++ 15 takes the assignment of a std::variant for the freeing of a local variable.
target_compile_options(vkb_ops PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-free-nonheap-object>)
target_compile_options(vkb_search PRIVATE ${full_optimisation})
set_property(SOURCE src/measure/judge.cpp PROPERTY COMPILE_OPTIONS ${full_optimisation})
set_property(SOURCE src/plan/glsl.cpp PROPERTY COMPILE_DEFINITIONS VKBENCH_SHADERC_VERSION="${shaderc_version}")
set_property(SOURCE src/base/version.cpp PROPERTY COMPILE_DEFINITIONS VKBENCH_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS configs/* shaders/* examples/sum_rows/* examples/rms_norm/*
  src/lookup/include/vkbench/lookup.h src/runtime/*.h)
add_custom_command(OUTPUT embedded.cpp DEPENDS ${embedded} cmake/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=embedded.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(vkb_base PRIVATE ${PROJECT_BINARY_DIR}/embedded.cpp)

# Apart from the kernels, so that an edit of the page rebuilds one small file.
file(GLOB page CONFIGURE_DEPENDS src/output/dashboard/page/*)
add_custom_command(OUTPUT page_files.cpp DEPENDS ${page} cmake/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=page_files.cpp -DPATTERN=src/output/dashboard/page/*
    -DHEADER=output/dashboard/page.h -DFUNCTION=page_files -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(vkb_dashboard PRIVATE ${PROJECT_BINARY_DIR}/page_files.cpp)

# Asked again whenever the program changes, and after each commit.
find_package(Git QUIET)
file(GLOB git_log .git/logs/HEAD)
add_custom_command(OUTPUT commit.cpp DEPENDS ${libraries} ${git_log} cmake/commit.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DGIT=${GIT_EXECUTABLE} -DOUTPUT=commit.cpp
    -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake)

# The program finds its libraries and its table by their paths from its own folder, so that it can be moved.
file(RELATIVE_PATH bin_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/vkbench)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/vkbench)
set_property(SOURCE src/jobs/tables/shipped.cpp PROPERTY COMPILE_DEFINITIONS VKBENCH_BIN_TO_DATA="${bin_to_data}")
set_property(SOURCE src/jobs/engine/guest.cpp PROPERTY COMPILE_DEFINITIONS VKBENCH_BIN_TO_LIBRARIES="${bin_to_libraries}")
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
if(TARGET VkLayer_vkbench)
  add_dependencies(vkbench VkLayer_vkbench)
endif()
include(cmake/install.cmake)

if(VKBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
