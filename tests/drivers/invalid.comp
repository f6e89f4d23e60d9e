#version 450
#extension GL_ARB_shader_clock : require
// It compiles, and needs an extension that vkbench does not enable.
layout(binding = 1) buffer Result { uvec2 result; };

void main() { result = clock2x32ARB(); }
