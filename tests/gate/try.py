#!/usr/bin/env python3
"""Tries `bench` and `compare` as a gate on this GPU.

Runs of one build, some after idling, may raise one alarm in 100 comparisons. A slowdown of 5% must be caught in 19 of
20 runs of its own.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

KERNEL = Path(__file__).with_name("slowed_sum.toml")
# These have so many workgroups that the time follows their count.
SLOWED = [f"SUM_ROWS(type=f32,ne=[256,{rows},1,1],permute=0,slice=0)" for rows in (16384, 56000)]
OTHERS = ["SUM_ROWS(ne=[256,{64,2048},1,1])", "SUM_ROWS(ne=[4096,4096,1,1])"]
SLOWDOWN = 0.05
# A larger slowdown would be too easy to catch.
MOST_SLOWDOWN = 0.055
# Fifteen runs make 105 pairs.
SAME_RUNS = 15
SLOWED_RUNS = 20


class Gate:
    def __init__(self, vkbench: str, database: Path, restarts: int) -> None:
        self.vkbench = vkbench
        self.database = database
        self.restarts = restarts

    def call(self, *arguments: str, codes: tuple[int, ...]) -> Any:
        command = [self.vkbench, *arguments, "--db", str(self.database), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in codes:
            sys.exit(f"vkbench {arguments[0]} exited with {done.returncode}:\n{done.stderr}")
        return json.loads(done.stdout)

    def bench(self, label: str, extra: int) -> None:
        cases = [word for case in SLOWED + OTHERS for word in ("--case", case)]
        options = ["--kernel", str(KERNEL), "--set", f"EXTRA={extra}", "--restarts", str(self.restarts)]
        self.call("bench", "--label", label, *options, *cases, codes=(0,))

    def compare(self, old: str, new: str) -> Any:
        return self.call("compare", old, new, codes=(0, 1))

    def slowed_rows(self, old: str, new: str) -> list[Any]:
        rows = {row["case"]: row for row in self.compare(old, new)["results"]}
        return [rows[case] for case in SLOWED]


def extra_work_for_slowdown(gate: Gate) -> int:
    """In thousandths. It is more than the slowdown, since a dispatch has a fixed cost too."""
    guess = 60
    gate.bench("plain", 0)
    gate.bench("guess", guess)
    slowdown = statistics.mean(float(row["ratio"]) for row in gate.slowed_rows("plain", "guess")) - 1
    return round(min(max(guess * SLOWDOWN / max(slowdown, 0.001), 30), 150))


def try_gate(gate: Gate, idle_seconds: float) -> bool:
    extra = extra_work_for_slowdown(gate)
    print(f"The slowed runs do {extra / 10}% more work", flush=True)
    same: list[str] = []
    slowed: list[list[Any]] = []
    for run in range(SLOWED_RUNS):
        # Evenly among the slowed runs, so that each of those has a recent run to be held against.
        if len(same) * SLOWED_RUNS <= run * SAME_RUNS:
            if len(same) % 4 == 2:
                time.sleep(idle_seconds)
            same.append(f"same-{len(same)}")
            gate.bench(same[-1], 0)
        gate.bench(f"slowed-{run}", extra)
        slowed.append(gate.slowed_rows(same[-1], f"slowed-{run}"))
        print(f"slowed-{run}:", ", ".join(f"{row['verdict']} {row['ratio']:.3f}" for row in slowed[-1]), flush=True)

    pairs = list(itertools.combinations(same, 2))
    alarms = sum(not gate.compare(old, new)["passed"] for old, new in pairs)
    print(f"{len(same)} runs of one build: {alarms} alarms in {len(pairs)} comparisons")
    passed = alarms * 100 <= len(pairs)
    for case, rows in zip(SLOWED, zip(*slowed)):
        caught = sum(row["verdict"] == "slower" for row in rows)
        slowdown = statistics.geometric_mean(row["ratio"] for row in rows) - 1
        print(f"{case}: {slowdown:.1%} slower, caught {caught} times in {len(rows)}")
        passed = passed and caught * 20 >= len(rows) * 19 and slowdown <= MOST_SLOWDOWN
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vkbench", help="the program")
    parser.add_argument("--restarts", type=int, default=9, help="of each run (default: 9, as in bench)")
    parser.add_argument("--idle", type=float, default=10, metavar="SECONDS", help="before every fourth run (default: 10)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        gate = Gate(options.vkbench, Path(folder, "results.db"), options.restarts)
        return 0 if try_gate(gate, options.idle) else 1


if __name__ == "__main__":
    sys.exit(main())
