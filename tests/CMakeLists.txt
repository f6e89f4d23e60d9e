find_package(GTest REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)
include(GoogleTest)

# Tests hang and crash the device on purpose, so they see lavapipe and never a GPU.
find_file(VKBENCH_LAVAPIPE NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
  PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/vulkan/icd.d NO_DEFAULT_PATH)
find_path(VKBENCH_LAYERS VkLayer_khronos_validation.json
  PATHS ${CMAKE_PREFIX_PATH} ENV VULKAN_SDK ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/vulkan/explicit_layer.d
  NO_DEFAULT_PATH)

# They need no device.
add_library(layer_readers STATIC
  ../src/layer/objects.cpp ../src/layer/preparations.cpp ../src/layer/recogniser.cpp ../src/layer/replicas.cpp)
target_link_libraries(layer_readers PUBLIC vkb_layer Vulkan::Headers PRIVATE imported::headers)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp support/*.cpp)
add_executable(vkbench_tests ${sources})
target_include_directories(vkbench_tests PRIVATE .)
add_dependencies(vkbench_tests vkbench vkbench_lookup)
target_link_libraries(vkbench_tests PRIVATE vkb_jobs layer_readers GTest::gmock rapidcheck ZLIB::ZLIB)
target_precompile_headers(vkbench_tests PRIVATE
  <gmock/gmock.h> <nlohmann/json.hpp> <fmt/format.h> <filesystem> <future>)
set_target_properties(vkbench_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
# Compiling the tests takes longer than their own code ever runs, and the sanitizers are for the libraries.
target_compile_options(vkbench_tests PRIVATE -O0 "$<$<BOOL:${VKBENCH_SANITIZE}>:-g0;-fno-sanitize=all>")
# scripts/test installs llama.cpp there. The tests that run it are skipped without it.
set(VKBENCH_ENGINE ${PROJECT_BINARY_DIR}/../engine CACHE PATH "An environment made from tests/layer/environment.yml")
cmake_path(NORMAL_PATH VKBENCH_ENGINE OUTPUT_VARIABLE engine)
file(GLOB engine_header CONFIGURE_DEPENDS ${engine}/include/llama.h)
if(engine_header AND NOT VKBENCH_SANITIZE)
  foreach(name logits graphs)
    add_executable(${name} layer/${name}.cpp)
    target_include_directories(${name} SYSTEM PRIVATE ${engine}/include)
    target_link_libraries(${name} PRIVATE ${engine}/lib/libllama.so ${engine}/lib/libggml.so ${engine}/lib/libggml-base.so)
    add_dependencies(vkbench_tests ${name})
  endforeach()
  add_library(fast_dot_products MODULE layer/fast_dot_products.cpp)
  target_link_libraries(fast_dot_products PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
  set_target_properties(fast_dot_products PROPERTIES CXX_VISIBILITY_PRESET default)
  add_dependencies(vkbench_tests fast_dot_products)
endif()

cmake_path(GET Vulkan_INCLUDE_DIR PARENT_PATH vulkan_prefix)
set_property(SOURCE support/environment.cpp PROPERTY COMPILE_DEFINITIONS
  VKBENCH_EXECUTABLE="$<TARGET_FILE:vkbench>"
  VKBENCH_COMPILER="${CMAKE_CXX_COMPILER}"
  VKBENCH_CMAKE="${CMAKE_COMMAND}"
  VKBENCH_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  VKBENCH_DEPENDENCIES="${vulkan_prefix}"
  VKBENCH_TEST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
  VKBENCH_TEST_CACHES="${CMAKE_CURRENT_BINARY_DIR}/caches"
  VKBENCH_LAVAPIPE="${VKBENCH_LAVAPIPE}"
  VKBENCH_LAYERS="${VKBENCH_LAYERS}")

set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
gtest_discover_tests(vkbench_tests ${discovery} TEST_FILTER "-InEngine.*" PROPERTIES TIMEOUT 300)
# Early and in turn: lavapipe takes a minute to compile the engine's shaders, which the later ones then find cached.
gtest_discover_tests(vkbench_tests ${discovery} TEST_FILTER "InEngine.*" PROPERTIES TIMEOUT 600 RESOURCE_LOCK engine COST 60)

add_test(NAME Mutation.ASampleOfPlantedBugsIsRejected
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mutation/try.py $<TARGET_FILE:vkbench> --sample 6)
set_tests_properties(Mutation.ASampleOfPlantedBugsIsRejected PROPERTIES TIMEOUT 300 COST 50 SKIP_RETURN_CODE 77
  ENVIRONMENT "VK_DRIVER_FILES=${VKBENCH_LAVAPIPE};VK_ICD_FILENAMES=${VKBENCH_LAVAPIPE}")

add_test(NAME Python.ThePackageTunesAndReads COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties(Python.ThePackageTunesAndReads PROPERTIES TIMEOUT 300 COST 30 ENVIRONMENT
  "VK_DRIVER_FILES=${VKBENCH_LAVAPIPE};VK_ICD_FILENAMES=${VKBENCH_LAVAPIPE};VKBENCH_PROGRAM=$<TARGET_FILE:vkbench>;PYTHONPATH=${PROJECT_SOURCE_DIR}/python;VKBENCH_CACHE=${CMAKE_CURRENT_BINARY_DIR}/caches/python")

foreach(name lookup_benchmark defaults_holdout neighbours_holdout)
  add_executable(${name} benchmarks/${name}.cpp)
  target_link_libraries(${name} PRIVATE vkb_tables benchmark::benchmark)
endforeach()
# Only a build for fuzzing links it; any other compiles it for the warnings and the linter.
add_library(fuzz_entry OBJECT fuzz/fuzzer.cpp)
target_link_libraries(fuzz_entry PUBLIC vkb_jobs layer_readers nlohmann_json::nlohmann_json)
target_compile_definitions(fuzz_entry PRIVATE VKBENCH_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
if(VKBENCH_FUZZ)
  add_executable(fuzzer support/parsers.cpp support/layer_parsers.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_entry -fsanitize=fuzzer)
endif()
# Here for the warnings and the linter; a test builds it as a user would.
add_subdirectory(../examples/engine engine)
add_executable(forms_user lookup/forms_user.cpp ../examples/engine/gpu.cpp)
target_include_directories(forms_user PRIVATE ../examples/engine)
target_link_libraries(forms_user PRIVATE vkbench::lookup Vulkan::Vulkan)
add_dependencies(vkbench_tests forms_user)
