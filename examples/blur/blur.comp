#version 450
// One direction of a box blur. A thread slides its window over RUN texels, and the sampler repeats those at the edge.
layout(local_size_x = WIDTH, local_size_y = HEIGHT) in;
layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 1, binding = 0, FORMAT) uniform writeonly image2D blurred;
layout(push_constant) uniform Push { ivec2 direction; int radius; };

vec4 texel(ivec2 at) { return textureLod(picture, (vec2(at) + 0.5) / textureSize(picture, 0), 0); }

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy) * (1 + (RUN - 1) * direction);
  vec4 sum = vec4(0);
  for (int i = -radius; i < radius; ++i) sum += texel(at + i * direction);
  for (int step = 0; step < RUN && all(lessThan(at, imageSize(blurred))); ++step, at += direction) {
    sum += texel(at + radius * direction);
    imageStore(blurred, at, sum / (2 * radius + 1));
    sum -= texel(at - radius * direction);
  }
}
