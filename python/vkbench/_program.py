"""Runs the vkbench program, which does all the work."""

import codecs
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ERROR_MARK = "vkbench: error: "
# What follows this is advice for the command line, on files that are temporary.
CLOSING_MARK = " Results are in "


class Error(Exception):
    """vkbench refused its input, or could not run."""


def location() -> str:
    bundled = Path(__file__).with_name("_bundle") / "bin" / "vkbench"
    found = os.environ.get("VKBENCH_PROGRAM") or (str(bundled) if bundled.exists() else shutil.which("vkbench"))
    if not found:
        raise Error("the vkbench program is not on PATH; VKBENCH_PROGRAM can name it")
    return found


def main() -> None:
    os.execv(location(), ["vkbench", *sys.argv[1:]])


def flags(**options: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]


def run(arguments: Sequence[str], progress: bool = False, meanwhile: Callable[[], None] = lambda: None) -> str:
    """Returns what it prints, which a failed check does not prevent. It calls `meanwhile` until the program ends."""
    messages: list[str] = []

    def relay(descriptor: int) -> None:
        shows = progress
        for text in codecs.iterdecode(iter(lambda: os.read(descriptor, 1 << 16), b""), "utf-8", "replace"):
            messages.append(text)
            if shows:
                shown, closing, _ = text.partition(CLOSING_MARK)
                print(shown, end="\n" if closing else "", file=sys.stderr, flush=True)
                shows = not closing

    # A notebook has no terminal, but redraws a line as one does.
    redraws = progress and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    environment = {"VKBENCH_PROGRESS": "1" if redraws else "0"} | dict(os.environ)
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            [location(), *arguments], stdout=output, stderr=subprocess.PIPE, env=environment
        ) as child:
            assert child.stderr
            reader = threading.Thread(target=relay, args=[child.stderr.fileno()], daemon=True)
            reader.start()
            try:
                while child.poll() is None:
                    meanwhile()
                    time.sleep(0.002)
            finally:
                child.send_signal(signal.SIGTERM)
                reader.join()
        output.seek(0)
        printed = output.read().decode()
    if child.returncode not in (0, 1) or (child.returncode and not printed):
        raise Error("".join(messages).rpartition(ERROR_MARK)[2].strip() or f"vkbench ended with {child.returncode}")
    return printed
