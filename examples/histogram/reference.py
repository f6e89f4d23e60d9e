import sys
from pathlib import Path

import numpy as np

folder: Path = Path(sys.argv[1])
np.save(folder / "dst.npy", np.bincount(np.load(folder / "src0.npy"), minlength=256))
