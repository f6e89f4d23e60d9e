import json
import sys
from pathlib import Path

import numpy as np

folder: Path = Path(sys.argv[1])
radius: int = json.loads((folder / "case.json").read_text())["radius"]
padded: np.ndarray = np.pad(np.load(folder / "src0.npy"), [(radius, radius), (radius, radius), (0, 0)], mode="edge")
windows: np.ndarray = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2, axis=(0, 1))
np.save(folder / "dst.npy", windows.mean(axis=(3, 4)).round())
