"""Usage: status.py [RANKS]. Times `ctxsan status` on a stuck job of stand-in ranks."""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
ROUNDS = 11


def start(stack, folder, rank, seconds):
    variables = {"LD_PRELOAD": BUILD / "lib/libctxsan.so", "LD_LIBRARY_PATH": BUILD / "sim",
                 "CTXSAN_DIR": folder, "CTXSAN_RUN": "bench", "RANK": str(rank)}
    command = [BUILD / "tests/cases", "stuck_rank", str(seconds)]
    job = stack.enter_context(subprocess.Popen(command, env=variables, stdout=subprocess.PIPE))
    stack.callback(job.kill)
    return job


def main():
    ranks = int(sys.argv[1]) if len(sys.argv) > 1 else 64
    odd = ranks // 2
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for job in [start(stack, folder, rank, 0 if rank == odd else 60) for rank in range(ranks)]:
            job.stdout.readline()
        time.sleep(0.3)
        command = [BUILD / "bin/ctxsan", "status", folder]
        groups = json.loads(subprocess.check_output([*command, "--format=json"]))["groups"]
        if len(groups) != 2 or groups[0] != [odd]:
            sys.exit(f"rank {odd} is not the odd one out: {groups}")
        times = []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            text = subprocess.check_output(command, text=True)
            times.append(time.perf_counter() - began)
    print(f"{text}status of {ranks} ranks: median {statistics.median(times):.3f} s, at most {max(times):.3f} s")


main()
