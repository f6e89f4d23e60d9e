#!/usr/bin/env python3
"""Has other vendors' drivers compile a sample of every kernel under the validation layer, and SwiftShader run one."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("VKBENCH_BUILD", HERE.parents[1] / "build"))
DRIVERS = BUILD / "drivers/root"
SWIFTSHADER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")


@dataclass(frozen=True)
class Gpu:
    driver: str
    shim: str
    variables: dict[str, str] = field(default_factory=dict)


GPUS = {
    "RDNA2": Gpu("radeon", "amdgpu", {"AMDGPU_GPU_ID": "navi21"}),
    "RDNA3": Gpu("radeon", "amdgpu", {"AMDGPU_GPU_ID": "navi31"}),
    "RDNA4": Gpu("radeon", "amdgpu", {"AMDGPU_GPU_ID": "gfx1201"}),
    "Arc": Gpu("intel", "intel", {"INTEL_STUB_GPU_PLATFORM": "dg2"}),
    "Adreno": Gpu("freedreno", "freedreno", {"FD_GPU_ID": "750"}),
    "M1": Gpu("asahi", "asahi"),
}


class Matrix:
    def __init__(self, vkbench: Path, folder: Path) -> None:
        self.vkbench = vkbench
        self.libraries = next(DRIVERS.glob("usr/lib/*-linux-gnu"))
        self.environment = os.environ | {
            "VKBENCH_DB": str(folder / "results.db"),
            "VKBENCH_CACHE": str(BUILD / "drivers/cache"),
            "XDG_CACHE_HOME": str(BUILD / "drivers/cache"),
            "VK_ADD_DRIVER_FILES": "",
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
            "VK_ADD_LAYER_PATH": str(BUILD / "env/share/vulkan/explicit_layer.d"),
            # Otherwise it remembers a shader as checked.
            "VK_LAYER_CHECK_SHADERS_CACHING": "0",
        }
        # The drivers need a newer C library, and vkbench starts copies of itself.
        self.relinked = Path(shutil.copy(vkbench, folder))
        loader = next(self.libraries.glob("ld-linux*"))
        search = f"{self.libraries}:{BUILD}/env/lib"
        patchelf = BUILD / "driver-tools/bin/patchelf"
        subprocess.run(
            [patchelf, "--set-interpreter", loader, "--force-rpath", "--set-rpath", search, self.relinked], check=True
        )

    def run(self, gpu: str, arguments: list[str]) -> tuple[Any, list[str]]:
        """The JSON that it prints, and what went wrong."""
        program, variables = self.vkbench, {"VK_DRIVER_FILES": str(SWIFTSHADER)}
        if gpu in GPUS:
            program = self.relinked
            variables = {
                **GPUS[gpu].variables,
                "VK_DRIVER_FILES": f"{DRIVERS}/usr/share/vulkan/icd.d/{GPUS[gpu].driver}_icd.json",
                "LD_PRELOAD": f"{self.libraries}/lib{GPUS[gpu].shim}_noop_drm_shim.so",
            }
        command = [str(program), *arguments, "--json", "--jobs", "1", "--timeout", "120s"]
        done = subprocess.run(command, env={**self.environment, **variables}, capture_output=True, text=True, check=False)
        problems = sorted({part[:600] for part in done.stderr.split("\n\n") if "Validation Error" in part})
        report = json.loads(done.stdout or '{"results": []}')
        for result in report["results"]:
            failed = [variant for variant in result["variants"] if variant["status"] not in ("ok", "skipped")]
            problems += [f"{result['case']}: {v['kernel']} {v['config']}: {v['status']}: {v['reason']}" for v in failed]
        if done.returncode != 0 and not problems:
            problems.append(f"vkbench exited with {done.returncode}: {done.stderr[-2000:]}")
        return report, problems


def missing_statistics(report: Any) -> list[str]:
    return [
        f"{result['case']}: the driver said nothing of the spills of {variant['kernel']}"
        for result in report["results"]
        for variant in result["variants"]
        if variant["status"] == "ok" and "spilled" not in variant
    ]


def least_spills(report: Any) -> dict[str, int]:
    """For each kernel, the most that the best of its variants spills at any case."""
    worst: dict[str, int] = defaultdict(int)
    for result in report["results"]:
        spills = defaultdict(list)
        for variant in result["variants"]:
            if variant["status"] == "ok":
                spills[variant["kernel"]].append(variant.get("spilled", 0))
        for kernel, counts in spills.items():
            worst[kernel] = max(worst[kernel], min(counts))
    return worst


def print_spills(by_gpu: dict[str, dict[str, int]]) -> None:
    print("\nThe least that a variant spills, in the driver's unit; - where none is legal.\n")
    print(f"{'kernel':20}" + "".join(f"{gpu:>8}" for gpu in by_gpu))
    for kernel in sorted({kernel for spills in by_gpu.values() for kernel in spills}):
        print(f"{kernel:20}" + "".join(f"{spills.get(kernel, '-'):>8}" for spills in by_gpu.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__ + " Run tests/drivers/install first.")
    parser.add_argument("vkbench", type=Path, help="the program, as built with conda-forge's toolchain")
    parser.add_argument("--budget", default="1", metavar="N", help="variants of each kernel at each case")
    parser.add_argument("--only", action="append", choices=[*GPUS, "SwiftShader"], help="repeatable")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        matrix = Matrix(options.vkbench.resolve(), Path(folder))

        def try_gpu(gpu: str) -> tuple[dict[str, int], list[str]]:
            start = time.monotonic()
            if gpu in GPUS:
                report, problems = matrix.run(
                    gpu, ["compile", f"--workload={HERE}/cases.txt", "--budget", options.budget]
                )
                problems += missing_statistics(report)
                if not matrix.run(gpu, ["compile", f"--kernel={HERE}/invalid.toml", "--case=SUM_ROWS"])[1]:
                    problems.append("the shader of invalid.toml was not noticed")
            else:
                report, problems = matrix.run(gpu, ["verify", f"--workload={HERE}/small_cases.txt", "--budget", "3"])
            passed = sum(variant["status"] == "ok" for result in report["results"] for variant in result["variants"])
            summary = f"{gpu}: {passed} variants {'compiled' if gpu in GPUS else 'verified'}, {len(problems)} problems"
            print(f"{summary}, in {time.monotonic() - start:.0f} s", *problems, sep="\n", flush=True)
            return least_spills(report), problems

        chosen = options.only or ["SwiftShader", *GPUS]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            outcomes = dict(zip(chosen, pool.map(try_gpu, chosen), strict=True))
    print_spills({gpu: spills for gpu, (spills, _) in outcomes.items() if gpu in GPUS})
    return 1 if any(problems for _, problems in outcomes.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
