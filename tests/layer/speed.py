#!/usr/bin/env python3
"""Prints llama-bench's tokens a second alone and under `vkbench exec`, as medians of runs that take turns.

    speed.py ROUNDS VKBENCH llama-bench -m MODEL ...

The first two repetitions of each test are left out, since the GPU's clock is still rising.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict


def main() -> None:
    rounds, vkbench, bench = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        ways = {"alone": [], "exec": [vkbench, "exec", "--"], "exec f16": [vkbench, "exec", "--precision", "f16", "--"],
                "nothing tuned": [vkbench, "exec", "--db", folder + "/none.db", "--"]}
        for _ in range(rounds):
            for way, prefix in ways.items():
                for test in json.loads(subprocess.check_output([*prefix, *bench, "-o", "json"])):
                    samples[f"-p {test['n_prompt']} -n {test['n_gen']}"][way] += test["samples_ts"][2:]
    for name, by_way in samples.items():
        medians = {way: statistics.median(values) for way, values in by_way.items()}
        print(name + ":", "; ".join(f"{way} {rate:.1f} ({rate / medians['alone']:.3f})" for way, rate in medians.items()))


if __name__ == "__main__":
    main()
