# libvkbench_lookup. It needs only SQLite and the headers of ../runtime, so this folder also builds by itself.
cmake_minimum_required(VERSION 3.25)
project(vkbench_lookup VERSION 1.1.0 LANGUAGES CXX)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
find_package(SQLite3 3.35 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(vkb_lookup STATIC ${sources})
target_compile_features(vkb_lookup PRIVATE cxx_std_20)
target_compile_definitions(vkb_lookup PRIVATE VKBENCH_LOOKUP_EXPORTS)
target_compile_options(vkb_lookup PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:-O3>)
target_include_directories(vkb_lookup PUBLIC include .. PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(vkb_lookup PRIVATE ${SQLite3_LIBRARIES})
set_target_properties(vkb_lookup PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(vkbench_lookup SHARED $<TARGET_OBJECTS:vkb_lookup>)
add_library(vkbench::lookup ALIAS vkbench_lookup)
target_include_directories(vkbench_lookup PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(vkbench_lookup PRIVATE ${SQLite3_LIBRARIES})
set_target_properties(vkbench_lookup PROPERTIES
  LINKER_LANGUAGE CXX EXPORT_NAME lookup VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # So that it loads into an engine that was built with an older C++ library, or with none.
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: vkbench_*; local: *; };\n")
  target_link_options(vkbench_lookup PRIVATE
    -static-libstdc++ -static-libgcc "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map")
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vkbench_lookup)
install(TARGETS vkbench_lookup EXPORT vkbench_lookup COMPONENT lookup)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT lookup)
install(EXPORT vkbench_lookup NAMESPACE vkbench:: FILE vkbench_lookup-config.cmake
  DESTINATION ${package_folder} COMPONENT lookup)
write_basic_package_version_file(vkbench_lookup-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/vkbench_lookup-config-version.cmake DESTINATION ${package_folder} COMPONENT lookup)

file(RELATIVE_PATH up_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
file(CONFIGURE OUTPUT vkbench_lookup.pc @ONLY CONTENT [[
prefix=${pcfiledir}/@up_to_prefix@
Name: vkbench_lookup
Description: Reads vkbench's tuning tables
Version: @PROJECT_VERSION@
Cflags: -I${prefix}/@CMAKE_INSTALL_INCLUDEDIR@
Libs: -L${prefix}/@CMAKE_INSTALL_LIBDIR@ -lvkbench_lookup
]])
install(FILES ${PROJECT_BINARY_DIR}/vkbench_lookup.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT lookup)
