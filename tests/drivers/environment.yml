# For install: it builds Intel's shim, and points a copy of vkbench at another C library.
name: vkbench-drivers
channels:
  - conda-forge
dependencies:
  - meson
  - bison
  - flex
  - mako
  - pyyaml
  - packaging
  - libdrm
  - expat
  - patchelf
