"""Puts the program into the wheel, as scripts/bundle builds it."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface[Any, Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.staging = tempfile.TemporaryDirectory()
        bundle = Path(self.staging.name, "vkbench")
        subprocess.run([Path(self.root, "scripts/bundle"), bundle], check=True)
        build_data["force_include"][str(bundle)] = "vkbench/_bundle"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.staging.cleanup()
