name: vkbench
channels:
  - conda-forge
dependencies:
  - cxx-compiler=2.0
  - cmake>=3.25
  - ninja
  - ccache
  - pkg-config
  - shaderc=2026.3
  # 2026.2 fails to optimise some cooperative-matrix shaders.
  - spirv-tools>=2026.4
  - libvulkan-headers=1.4
  - libvulkan-loader=1.4
  - vulkan-validation-layers=1.4
  - mesa-lavapipe=26
  - benchmark=1.9
  - cli11=2.7
  # These builds leave out ICU, which would triple the size of a bundle.
  - libsqlite=3.54.1=*_100
  - tomlplusplus=3
  - nlohmann_json=3.12
  - fmt=12
  - xxhash=0.8
  - zlib=1
  - libuv=1
  - utfcpp=4
  - libboost-headers
  - gtest=1.17
  - rapidcheck
  - clang-tools=22
  - clang=22
  - shellcheck
  - python=3.13
  - numpy
  - ruff
  - mypy
