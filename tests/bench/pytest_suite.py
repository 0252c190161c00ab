#!/usr/bin/env python3
"""Usage: pytest_suite.py WHEEL [ROUNDS] [PYTEST FLAG...]

Times 200 sound PyTorch tests from start to exit: natively, with --ctxsan, and with --ctxsan after
`pip install --target`. Each round runs all three, in random order. It needs a GPU.
"""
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
import torch_suite  # noqa: E402


def seconds(folder, command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    if done.returncode:
        sys.exit(f"the suite failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return time.perf_counter() - start


def main():
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file() or not (sys.argv[2:] or ["10"])[0].isdigit():
        sys.exit(__doc__)
    wheel, rounds = Path(sys.argv[1]).resolve(), max(int((sys.argv[2:] or ["10"])[0]), 1)
    pytest = ["-m", "pytest", "-q", *sys.argv[3:], "test_torch.py"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        torch_suite.write(folder)
        usual = torch_suite.install(wheel, folder / "usual")
        target = torch_suite.install(wheel, folder / "target", target=True)
        ways = {"native": [usual, *pytest], "--ctxsan": [usual, *pytest, "--ctxsan"],
                "--target": [target, *pytest, "--ctxsan"]}
        for way in ("--ctxsan", "--target"):  # fills the caches
            seconds(folder, ways[way])
        times = {way: [] for way in ways}
        for _ in range(rounds):
            for way in random.sample(list(ways), len(ways)):
                times[way].append(seconds(folder, ways[way]))
    for way, own in times.items():
        line = f"{way:9} median {statistics.median(own):.2f} s, {min(own):.2f} to {max(own):.2f}"
        if way != "native":
            ratios = [checked / native for checked, native in zip(own, times["native"])]
            medians = sorted(statistics.median(random.choices(ratios, k=rounds)) for _ in range(2000))
            line += f"; ratio {statistics.median(ratios):.3f} ({medians[50]:.3f} to {medians[-51]:.3f})"
        print(line)


main()
