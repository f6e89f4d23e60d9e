#!/usr/bin/env python3
"""Loads a llama-server on loopback with four clients whose prompts change in length, and watches its memory.

    serve.py SECONDS LONGEST_PROMPT vkbench exec -- llama-server -m MODEL

It fails if a request does, or if the server's memory grows by 2% over the second half of the time.
"""

import json
import random
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

CLIENTS = 4
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_until_ready(server: subprocess.Popen[bytes], address: str) -> None:
    while server.poll() is None:
        try:
            OPENER.open(address + "/health").close()
        except OSError:
            time.sleep(0.2)
        else:
            return
    sys.exit("the server has ended")


def ask_until(deadline: float, address: str, longest: int, seed: int) -> tuple[int, int]:
    """Gives the requests, and the tokens that they generated."""
    rng = random.Random(seed)
    requests = tokens = 0
    while time.monotonic() < deadline:
        prompt = [rng.randrange(3, 256) for _ in range(round(longest ** rng.random()))]
        body = {"prompt": prompt, "n_predict": rng.randint(1, 48), "ignore_eos": True, "temperature": 0}
        with OPENER.open(address + "/completion", json.dumps(body).encode()) as answer:
            tokens += json.load(answer)["tokens_predicted"]
        requests += 1
    return requests, tokens


def memory_mib(pid: int) -> tuple[int, int]:
    """The process's on the host, and on an NVIDIA GPU. Where a container hides its number, all that is in use there."""
    resident = int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024
    if not shutil.which("nvidia-smi"):
        return resident, 0
    gpu = ElementTree.fromstring(subprocess.check_output(["nvidia-smi", "--query", "--xml-format"]))
    in_all = gpu.findtext(".//fb_memory_usage/used", "")
    used = gpu.findtext(f".//process_info[pid='{pid}']/used_memory", in_all)
    return resident, int(used.split()[0])


def main() -> None:
    seconds, longest = float(sys.argv[1]), int(sys.argv[2])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    server = subprocess.Popen([*sys.argv[3:], "--host", "127.0.0.1", "--port", str(port), "-np", str(CLIENTS),
                               "--cache-ram", "0"])
    try:
        wait_until_ready(server, address)
        deadline = time.monotonic() + seconds
        memory: list[tuple[int, int]] = []
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(ask_until, deadline, address, longest, seed) for seed in range(CLIENTS)]
            while len(memory) < 10 and not any(client.done() and client.exception() for client in clients):
                time.sleep(seconds / 10)
                memory.append(memory_mib(server.pid))
        requests, tokens = map(sum, zip(*(client.result() for client in clients)))
    finally:
        server.terminate()
        server.wait()
    print(f"{requests} requests, {tokens} tokens. MiB on the host and the GPU, at each tenth of the time: {memory}")
    if any(last > 1.02 * middle for middle, last in zip(memory[4], memory[-1])):
        sys.exit("the memory has grown")


if __name__ == "__main__":
    main()
