# The engine that the layer's tests run.
name: vkbench-engine
channels:
  - conda-forge
dependencies:
  - llama.cpp=9222=cpu*
