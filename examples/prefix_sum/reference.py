import sys
from pathlib import Path

import numpy as np

folder: Path = Path(sys.argv[1])
sums: np.ndarray = np.cumsum(np.load(folder / "src0.npy"))
np.save(folder / "dst.npy", sums)
np.save(folder / "dst1.npy", sums[-1:])
