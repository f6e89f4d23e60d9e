# The layer lives in other people's processes, so it shows them one symbol and needs no C++ library of theirs.
file(GLOB engine_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/engines/*.toml)
add_custom_command(OUTPUT engine_files.cpp DEPENDS ${engine_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=engine_files.cpp -DPATTERN=configs/engines/*.toml
    -DHEADER=layer/rules.h -DFUNCTION=layer::engine_files -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(without_vulkan rules.cpp contest.cpp ${CMAKE_CURRENT_BINARY_DIR}/engine_files.cpp)

# Every command that the headers know, since none may pass a tape unseen.
find_file(vulkan_core_header vulkan/vulkan_core.h HINTS ${Vulkan_INCLUDE_DIRS} REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${vulkan_core_header})
file(READ ${vulkan_core_header} vulkan_core)
string(REGEX MATCHALL "PFN_vkCmd[A-Za-z0-9]+" commands "${vulkan_core}")
list(TRANSFORM commands REPLACE "PFN_(.+)" "X(\\1)")
list(JOIN commands " " commands)
file(CONFIGURE OUTPUT generated/layer/commands.h CONTENT "#define VKBENCH_COMMANDS(X) ${commands}\n")

# For the commands and the tests.
add_library(vkb_layer STATIC ${without_vulkan})
target_include_directories(vkb_layer SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(vkb_layer PUBLIC vkb_base PRIVATE tomlplusplus::tomlplusplus)

if(NOT LINUX AND NOT MINGW)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(shared_with_base expression expression_operations outcome statistics text value)
list(TRANSFORM shared_with_base REPLACE ".+" "../base/\\0.cpp")
add_library(VkLayer_vkbench MODULE ${sources} ${shared_with_base} ${CMAKE_CURRENT_BINARY_DIR}/engine_files.cpp)
set_source_files_properties(${without_vulkan} ${shared_with_base} PROPERTIES UNITY_GROUP rules)
list(FILTER sources EXCLUDE REGEX "/(rules|contest|platform)\\.cpp$")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP vulkan)
target_include_directories(VkLayer_vkbench SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(VkLayer_vkbench PRIVATE
  vkb_lookup Vulkan::Headers fmt::fmt-header-only nlohmann_json::nlohmann_json imported::headers)
target_compile_options(VkLayer_vkbench PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${VKBENCH_SANITIZE}>>>:-O2>)
target_link_options(VkLayer_vkbench PRIVATE -static-libstdc++ -static-libgcc)
if(LINUX)
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: vkNegotiateLoaderLayerInterfaceVersion; local: *; };\n")
  target_link_options(VkLayer_vkbench PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map" LINKER:-z,nodelete LINKER:--disable-new-dtags)
  set(library_path ./libVkLayer_vkbench.so)
else()
  file(CONFIGURE OUTPUT exports.def CONTENT "EXPORTS vkNegotiateLoaderLayerInterfaceVersion\n")
  target_sources(VkLayer_vkbench PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/exports.def)
  set(library_path [[.\\libVkLayer_vkbench.dll]])
endif()
set_target_properties(VkLayer_vkbench PROPERTIES UNITY_BUILD_MODE GROUP CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${private_libraries} INSTALL_RPATH "$ORIGIN")

set(manifest ${PROJECT_BINARY_DIR}/${private_libraries}/VkLayer_vkbench.json)
file(CONFIGURE OUTPUT ${manifest} @ONLY CONTENT [[
{
  "file_format_version": "1.2.0",
  "layer": {
    "name": "VK_LAYER_VKBENCH_engine",
    "type": "GLOBAL",
    "library_path": "@library_path@",
    "api_version": "1.4.0",
    "implementation_version": "1",
    "description": "Profiles an engine's compute shaders, and replaces them with tuned ones"
  }
}
]])
install(TARGETS VkLayer_vkbench LIBRARY DESTINATION ${private_libraries} COMPONENT program)
install(FILES ${manifest} DESTINATION ${private_libraries} COMPONENT program)
