#!/usr/bin/env python3
"""Prints llama-bench's tokens a second alone and under `vkbench exec`, as medians of runs that take turns.

    speed.py [--ways exec,f16,unfused,unreplicated,untuned] ROUNDS VKBENCH llama-bench -m MODEL ...

The first two repetitions of each test are left out, since the GPU's clock is still rising.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import defaultdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ways", default="exec,f16,unfused,untuned")
    parser.add_argument("rounds", type=int)
    parser.add_argument("vkbench")
    parser.add_argument("bench", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        run = [given.vkbench, "exec"]
        ways = {"alone": [], "exec": [*run, "--"], "f16": [*run, "--precision", "f16", "--"],
                "unfused": ["env", "VKBENCH_FUSION=0", *run, "--"], "unreplicated": ["env", "VKBENCH_REPLICAS=0", *run, "--"],
                "untuned": [*run, "--db", folder + "/none.db", "--"]}
        for _ in range(given.rounds):
            for way in ["alone", *given.ways.split(",")]:
                for test in json.loads(subprocess.check_output([*ways[way], *given.bench, "-o", "json"])):
                    samples[f"-p {test['n_prompt']} -n {test['n_gen']}"][way] += test["samples_ts"][2:]
    for name, by_way in samples.items():
        medians = {way: statistics.median(values) for way, values in by_way.items()}
        print(name + ":", "; ".join(f"{way} {rate:.1f} ({rate / medians['alone']:.3f})" for way, rate in medians.items()))


if __name__ == "__main__":
    main()
