#!/usr/bin/env python3
"""Usage: pytest_suite.py WHEEL [ROUNDS] [PYTEST FLAG...]

Times 200 sound PyTorch tests with and without --ctxsan, in turn, from start to exit. It needs a GPU.
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "gpu"))
import torch_suite  # noqa: E402


def seconds(folder, environment, *flags):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", *flags, "test_torch.py"],
                          cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    if done.returncode:
        sys.exit(f"the suite failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return time.perf_counter() - start


def main():
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file() or not (sys.argv[2:] or ["5"])[0].isdigit():
        sys.exit(__doc__)
    rounds, flags = int((sys.argv[2:] or ["5"])[0]), sys.argv[3:]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        torch_suite.write(folder)
        environment = {**os.environ, "PYTHONPATH": torch_suite.install(Path(sys.argv[1]).resolve(), folder)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        seconds(folder, environment, "--ctxsan", *flags)  # fills the caches
        pairs = [(seconds(folder, environment, *flags), seconds(folder, environment, "--ctxsan", *flags))
                 for _ in range(max(rounds, 1))]
    for title, times in zip(("native", "--ctxsan"), zip(*pairs)):
        print(f"{title:9} median {statistics.median(times):.2f} s, {min(times):.2f} to {max(times):.2f}")
    print(f"ratio     {statistics.median(checked / native for native, checked in pairs):.3f}")


main()
