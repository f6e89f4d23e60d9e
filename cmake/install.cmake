# What `cmake --install` and CPack take, beside the library of src/lookup.
install(TARGETS vkbench RUNTIME_DEPENDENCY_SET libraries COMPONENT program)
if(VKBENCH_INSTALL_LIBRARIES)
  # Those from outside the system's folders, as a conda environment's or an SDK's are, may be gone later.
  install(RUNTIME_DEPENDENCY_SET libraries POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/"
    LIBRARY DESTINATION ${private_libraries} COMPONENT program)
  # The loader is opened at run time, so it is not in that set.
  if(Vulkan_LIBRARY AND NOT Vulkan_LIBRARY MATCHES "^(/usr)?/lib(64)?/")
    file(REAL_PATH ${Vulkan_LIBRARY} loader)
    install(FILES ${loader} RENAME libvulkan.so.1 DESTINATION ${private_libraries} COMPONENT program)
  endif()
endif()
install(FILES ${PROJECT_BINARY_DIR}/share/vkbench/tuning.table ${PROJECT_BINARY_DIR}/share/vkbench/engine.table
  DESTINATION ${CMAKE_INSTALL_DATADIR}/vkbench COMPONENT program)
install(DIRECTORY scripts/slurm USE_SOURCE_PERMISSIONS DESTINATION ${CMAKE_INSTALL_DATADIR}/vkbench COMPONENT program)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC COMPONENT program)
install(DIRECTORY docs examples configs shaders TYPE DOC COMPONENT program)
install(FILES scripts/completion/vkbench.bash RENAME vkbench
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(FILES scripts/completion/vkbench.zsh RENAME _vkbench
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions COMPONENT program)
install(FILES scripts/completion/vkbench.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d COMPONENT program)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TXZ)
  set(CPACK_PACKAGE_FILE_NAME vkbench-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  string(TOLOWER ${CPACK_PACKAGE_FILE_NAME} CPACK_PACKAGE_FILE_NAME)
  set(CPACK_PACKAGE_CONTACT "The vkbench authors" CACHE STRING "The maintainer of the .deb")
  set(CPACK_PACKAGE_DESCRIPTION "It checks each variant of a kernel against a CPU reference, times it, and stores the best.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The loader is opened at run time, so dpkg-shlibdeps does not see it.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
  include(CPack)
endif()
