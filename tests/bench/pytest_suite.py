#!/usr/bin/env python3
"""Times 200 sound PyTorch tests from start to exit, with and without --ctxsan. It needs a GPU."""
import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "gpu"))
import compare  # noqa: E402
import torch_suite  # noqa: E402


def seconds(folder, command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    if done.returncode:
        sys.exit(f"the suite failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to pytest.")
    parser.add_argument("wheel", type=Path)
    parser.add_argument("pairs", type=int, nargs="?", default=24, help="each in random order (default: 24)")
    parser.add_argument("--target", action="store_true", help="install with `pip install --target`")
    options, flags = parser.parse_known_args()
    if not options.wheel.is_file() or options.pairs < 1:
        parser.error("it takes a wheel's file, and at least one pair")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        torch_suite.write(folder)
        python = torch_suite.install(options.wheel.resolve(), folder / "venv", options.target)
        native = [python, "-m", "pytest", "-q", *flags, "test_torch.py"]
        ways = {"native": native, "--ctxsan": [*native, "--ctxsan"]}
        seconds(folder, ways["--ctxsan"])  # fills the caches
        pairs = []
        for _ in range(options.pairs):
            pairs.append({way: seconds(folder, ways[way]) for way in random.sample(list(ways), len(ways))})
            # At once, so that a run that is cut short still counts, and several can be pooled.
            print(*(f"{way} {pairs[-1][way]:.3f} s" for way in ways), sep=", ", flush=True)
    for way in ways:
        own = [pair[way] for pair in pairs]
        print(f"{way:9} median {statistics.median(own):.2f} s, {min(own):.2f} to {max(own):.2f}")
    print("ratio    ", compare.ratio([[pair] for pair in pairs], "--ctxsan"))


main()
