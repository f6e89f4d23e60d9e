"""Tunes Vulkan compute shaders on NumPy arrays, and reads vkbench's results."""

from ._program import Error
from ._records import Record, Variants, results
from ._tune import tune

__all__ = ["Error", "Record", "Variants", "results", "tune"]
