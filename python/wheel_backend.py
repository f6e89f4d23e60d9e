"""Builds the wheel for pip: the package, with the program as scripts/bundle makes it. It needs no package index."""

import base64
import hashlib
import re
import subprocess
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION: str = re.findall(r"project\(vkbench VERSION ([0-9.]+)", (ROOT / "CMakeLists.txt").read_text())[0]
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
INFO = f"vkbench-{VERSION}.dist-info"


def info_files() -> dict[str, str]:
    return {
        "METADATA": f"Metadata-Version: 2.1\nName: vkbench\nVersion: {VERSION}\nSummary: {PROJECT['description']}\n"
        f"License: MIT\nRequires-Python: {PROJECT['requires-python']}\n"
        + "".join(f"Requires-Dist: {name}\n" for name in PROJECT["dependencies"]),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: vkbench\nRoot-Is-Purelib: false\nTag: {TAG}\n",
        "entry_points.txt": f"[console_scripts]\nvkbench = {PROJECT['scripts']['vkbench']}\n",
        "LICENSE": (ROOT / "LICENSE").read_text(),
    }


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    name = f"vkbench-{VERSION}-{TAG}.whl"
    with tempfile.TemporaryDirectory() as staging:
        bundle = Path(staging, "vkbench")
        subprocess.run([ROOT / "scripts/bundle", bundle], check=True)
        with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
            for folder, inside in ((ROOT / "python/vkbench", "vkbench"), (bundle, "vkbench/_bundle")):
                for path in sorted(folder.rglob("*")):
                    if path.is_file() and path.suffix != ".pyc":
                        wheel.write(path, f"{inside}/{path.relative_to(folder)}")
            for file, text in info_files().items():
                wheel.writestr(f"{INFO}/{file}", text)
            record = "".join(record_line(file, wheel.read(file)) for file in wheel.namelist())
            wheel.writestr(f"{INFO}/RECORD", f"{record}{INFO}/RECORD,,\n")
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"vkbench-{VERSION}"
    archive = Path(sdist_directory, f"{name}.tar.gz").absolute()
    package_info = f"--add-virtual-file={name}/PKG-INFO:{info_files()['METADATA']}"
    subprocess.run(["git", "archive", f"--prefix={name}/", package_info, "-o", archive, "HEAD"], cwd=ROOT, check=True)
    return archive.name
