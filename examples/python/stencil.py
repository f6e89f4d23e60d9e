import numpy as np
import vkbench

SHADER = """#version 450
layout(local_size_x = WG) in;
layout(binding = 0) buffer In { float x[]; };
layout(binding = 1) buffer Out { float y[]; };
layout(push_constant) uniform Push { uint n; };
void main() {
  uint i = gl_WorkGroupID.x * WG * ITEMS + gl_LocalInvocationID.x;
  for (uint step = 0; step < ITEMS && i < n; ++step, i += WG) y[i] = x[i] - 2 * x[i + 1] + x[i + 2];
}"""

x = np.random.default_rng(1).standard_normal(100_002, np.float32)
variants = vkbench.tune(
    SHADER,
    {"x": x, "y": np.empty(100_000, np.float32), "n": 100_000},
    {"WG": [64, 128, 256], "ITEMS": [1, 4]},
    reference=lambda x: np.diff(x.astype(float), 2),
    threads="ceil_div(100000, ITEMS)",
)
print(variants.best or variants[0]["reason"])
