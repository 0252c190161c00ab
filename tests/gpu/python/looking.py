"""Lets a program run `ctxsan status` on itself. The answers are kept beside its log."""
import os
import subprocess
import sys
import threading
import time
from pathlib import Path


def look(name):
    environment = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
    for form in ("json", "text"):
        with open(Path(os.environ["CTXSAN_DIR"]) / f"{name}.{form}", "w") as file:
            command = [sys.argv[1], "status", "--format", form, str(os.getpid())]
            began = time.perf_counter()
            subprocess.run(command, stdout=file, env=environment, check=True, timeout=60)
            print(f"status took {time.perf_counter() - began:.2f} s", file=sys.stderr)


def look_soon(name):
    timer = threading.Timer(0.5, look, [name])
    timer.start()
    return timer
