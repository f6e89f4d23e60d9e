# cmake -S examples/engine -B build/engine -DCMAKE_PREFIX_PATH=WHERE_VKBENCH_IS_INSTALLED && cmake --build build/engine
cmake_minimum_required(VERSION 3.25)
project(engine LANGUAGES CXX)

find_package(Vulkan REQUIRED)
if(NOT TARGET vkbench::lookup)
  find_package(vkbench_lookup 1.1 REQUIRED)
endif()

add_executable(engine main.cpp gpu.cpp layer.cpp)
target_compile_features(engine PRIVATE cxx_std_17)
target_link_libraries(engine PRIVATE vkbench::lookup Vulkan::Vulkan)
