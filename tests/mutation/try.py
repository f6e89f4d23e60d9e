#!/usr/bin/env python3
"""Plants the bugs of bugs.toml in copies of the built-in shaders, one at a time. `vkbench verify` must reject each."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

BUGS = Path(__file__).resolve().with_name("bugs.toml")
ROOT = BUGS.parents[2]
NVIDIA = 0x10DE
MESA_26 = 26 << 22
# ctest counts it as skipped.
OLD_DRIVER_EXIT = 77
# A variant that is skipped or does not compile never met the check.
REJECTIONS = ("wrong", "crashed", "timeout")


class BrokenTest(Exception):
    """Nothing was learnt about the check."""


@dataclass(frozen=True)
class Variant:
    manifest: str
    params: str
    case: str
    vector_width: int | None = None
    nvidia_only: bool = False


@dataclass(frozen=True)
class Bug:
    name: str
    variant: Variant
    shader: str
    old: str
    new: str

    def planted_source(self) -> str:
        source = (ROOT / "shaders" / self.shader).read_text()
        if (count := source.count(self.old)) != 1:
            raise BrokenTest(f"{self.name}: {self.shader} has {self.old!r} {count} times, not once")
        return source.replace(self.old, self.new)


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str
    vendor: int


def read_bugs() -> list[Bug]:
    data = tomllib.loads(BUGS.read_text())
    variants = {name: Variant(**keys) for name, keys in data["variants"].items()}
    return [Bug(name, variants[keys.pop("variant")], **keys) for name, keys in data["bugs"].items()]


def copy_kernel(folder: Path, variant: Variant, bug: Bug | None) -> Path:
    for name in ("configs", "shaders"):
        shutil.copytree(ROOT / name, folder / name)
    if bug:
        (folder / "shaders" / bug.shader).write_text(bug.planted_source())
    # Angle brackets would take the files that are built into the program.
    for shader in folder.glob("shaders/*/*"):
        source = re.sub(r"#include <(formats/.+)>", r'#include "../\1"', shader.read_text())
        shader.write_text(re.sub(r"#include <(.+)>", r'#include "../include/\1"', source))
    manifest = folder / "configs" / variant.manifest
    text = manifest.read_text().replace('\nname = "', '\nname = "copy_of_', 1)
    manifest.write_text(text.replace("\nbaseline = true", ""))
    return manifest


def verify(vkbench: str, variant: Variant, bug: Bug | None = None) -> Verdict:
    with tempfile.TemporaryDirectory() as folder:
        manifest = copy_kernel(Path(folder), variant, bug)
        command = [vkbench, "verify", "--kernel", str(manifest), "--case", variant.case, "--jobs", "1", "--json"]
        command += [word for param in variant.params.split() for word in ("--set", param)]
        environment = os.environ | {"VKBENCH_DB": f"{folder}/results.db", "VKBENCH_CACHE": f"{folder}/cache"}
        if variant.vector_width:
            environment["LP_NATIVE_VECTOR_WIDTH"] = str(variant.vector_width)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise BrokenTest(f"vkbench exited with {done.returncode} on {variant}:\n{done.stderr}")
    report = json.loads(done.stdout)
    checked = [entry for result in report["results"] for entry in result["variants"]]
    if len(checked) != 1:
        raise BrokenTest(f"{variant} stands for {len(checked)} variants; set every parameter")
    return Verdict(checked[0]["status"], checked[0]["reason"], report["device"]["properties"]["vendor_id"])


def try_bug(vkbench: str, bug: Bug, unmutated: Verdict) -> tuple[str, str]:
    if unmutated.status == "skipped" and bug.variant.nvidia_only and unmutated.vendor != NVIDIA:
        return "not run", unmutated.reason
    if unmutated.status != "ok":
        return "BROKEN", f"without the bug, the variant is {unmutated.status}: {unmutated.reason}"
    verdict = verify(vkbench, bug.variant, bug)
    if verdict.status == "ok":
        return "SURVIVED", f"{bug.variant.manifest} with {bug.variant.params or 'no parameters'} at {bug.variant.case}"
    return "rejected" if verdict.status in REJECTIONS else "BROKEN", f"{verdict.status}: {verdict.reason}"


def try_bugs(vkbench: str, bugs: list[Bug]) -> bool:
    unmutated: dict[Variant, Verdict] = {}
    counts: Counter[str] = Counter()
    for bug in bugs:
        if bug.variant not in unmutated:
            unmutated[bug.variant] = verify(vkbench, bug.variant)
        outcome, reason = try_bug(vkbench, bug, unmutated[bug.variant])
        counts[outcome] += 1
        print(f"{outcome:8}  {bug.name}: {reason}", flush=True)
    others = "".join(f", {counts[outcome]} {outcome.lower()}" for outcome in ("not run", "BROKEN") if counts[outcome])
    print(f"{counts['rejected']} rejected, {counts['SURVIVED']} survived{others}")
    return counts["SURVIVED"] == counts["BROKEN"] == 0


def has_old_lavapipe(vkbench: str) -> bool:
    devices = json.loads(subprocess.check_output([vkbench, "devices", "--json"]))["devices"]
    return all(device["type"] == "cpu" and device["properties"]["driver_version"] < MESA_26 for device in devices)


def evenly_spread(bugs: list[Bug], count: int) -> list[Bug]:
    count = min(count, len(bugs))
    return [bugs[(2 * i + 1) * len(bugs) // (2 * count)] for i in range(count)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vkbench", help="the program")
    parser.add_argument("--sample", type=int, metavar="N", help="only N, evenly spread over those that need no GPU")
    parser.add_argument("--only", action="append", metavar="NAME", help="only bugs with this in their name; repeatable")
    options = parser.parse_args()
    try:
        bugs = read_bugs()
        # All of them, so that a sample too notices a shader that has changed under a bug.
        for bug in bugs:
            bug.planted_source()
        if options.only:
            for part in options.only:
                if not any(part in bug.name for bug in bugs):
                    parser.error(f"no bug has {part} in its name")
            bugs = [bug for bug in bugs if any(part in bug.name for part in options.only)]
        if options.sample is not None:
            bugs = evenly_spread([bug for bug in bugs if not bug.variant.nvidia_only], options.sample)
        if not bugs:
            parser.error("that leaves no bug to try")
        if has_old_lavapipe(options.vkbench):
            print("Before Mesa 26, lavapipe has no matrices and shows no unset values, which many of the bugs need.")
            return OLD_DRIVER_EXIT
        return 0 if try_bugs(options.vkbench, bugs) else 1
    except (BrokenTest, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    sys.exit(main())
