name: vkbench-windows
channels:
  - conda-forge
dependencies:
  - gcc_impl_win-64=15
  - gxx_impl_win-64=15
