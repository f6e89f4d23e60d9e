"""The main job and the layer, by the Windows program under Wine. tests/windows/try builds what this needs."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

PROGRAM, WINE_PREFIX = sys.argv[1:3]
# The guest is vkbench itself, whose worker is a child process that ends without destroying its device.
GUEST = ["--", "Z:" + PROGRAM, "run", "--op", "SUM_ROWS", "--budget", "2", "--force"]


class UnderWine(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" größe 東")))

    def vkbench(self, *arguments: str, code: int = 0, given: str = "") -> str:
        variables = {
            "WINEPREFIX": WINE_PREFIX,
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "vulkan-1=n;mscoree,mshtml=",
            "LC_ALL": "C.UTF-8",
            "VKBENCH_DB": f"Z:{self.folder}/results.db",
            "GALLIVM_PERF": "nopt",
        }
        done = subprocess.run(
            ["wine", PROGRAM, *arguments],
            env=os.environ | variables,
            cwd=self.folder,
            input=given,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, code, done.stderr)
        return done.stdout

    def load(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())

    def test_the_main_job_stores_a_winner(self) -> None:
        result = json.loads(self.vkbench("run", "--op", "GATED_LINEAR_ATTN", "--budget", "4", "--json"))["results"][0]
        self.assertEqual({variant["status"] for variant in result["variants"]} - {"skipped"}, {"ok"})
        self.assertIn(result["best"]["kernel"], self.vkbench("lookup", "--case", result["case"]))

    def test_profile_ranks_a_guests_shaders(self) -> None:
        profile = json.loads(self.vkbench("profile", "--json", "--trace", "trace.json", *GUEST))
        self.assertGreater(profile["total_us"], 0)
        self.assertTrue(self.load("trace.json")["traceEvents"])

    def test_exec_loads_the_layer(self) -> None:
        self.assertIn("SUM_ROWS", self.vkbench("exec", "--summary", "summary.json", *GUEST))
        self.assertGreater(self.load("summary.json")["untouched"], 0)

    def test_exec_passes_on_streams_and_the_exit_code(self) -> None:
        script = "set /p line=& echo got !line!& exit 7"
        self.assertEqual(self.vkbench("exec", "--", "cmd", "/v:on", "/c", script, given="a b\r\n", code=7), "got a b\n")
        self.vkbench("exec", "--", "no-such-program", code=2)


unittest.main(argv=sys.argv[:1], verbosity=2)
