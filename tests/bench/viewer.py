"""Times `ctxsan report` beside `jq empty` on the same logs. Needs no GPU."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from viewer_logs import write_job

ROUNDS = 5


def measure(*command):
    """Processor seconds, which other load disturbs less than wall time, and peak MiB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(folder, form="text"):
    return "ctxsan", "report", "--fail-on", "never", "--format", form, folder


def compare(label, command, baseline, limit):
    """Prints the median and the range of the ratios of interleaved pairs."""
    pairs = [(measure(*command), measure(*baseline)) for _ in range(ROUNDS)]
    ratios = sorted(ours[0] / theirs[0] for ours, theirs in pairs)
    ratio, memory = statistics.median(ratios), max(ours[1] for ours, _ in pairs)
    seconds = statistics.median(ours[0] for ours, _ in pairs)
    verdict = "met" if ratio <= limit and memory < 200 else "MISSED"
    print(
        f"{label:44} {ratio:5.2f}x ({ratios[0]:.2f}-{ratios[-1]:.2f})  {seconds:5.2f} s "
        f"{memory:4.0f} MiB  at most {limit}x and 200 MiB: {verdict}",
        flush=True,
    )


def against_jq(label, folder, form="text"):
    logs = sorted(Path(folder).iterdir())
    compare(f"{label}, {form} / jq empty", report(folder, form), ("jq", "empty", *logs), 1)


def main():
    with tempfile.TemporaryDirectory(prefix="ctxsan-bench-") as folder:
        large, small, job = (f"{folder}/{name}" for name in ("large", "small", "job"))
        for label, trace in ("1M mixed records", True), ("1M records, no trace", False):
            write_job(large, 1_000_000, trace=trace)
            write_job(small, 100_000, trace=trace)
            against_jq(label, large)
            against_jq(label, large, "json")
            compare(f"{label} / 100,000", report(large), report(small), 12)
        write_job(job, 200, ranks=1000)
        against_jq("1,000 ranks", job)
        merged = json.loads(subprocess.check_output(report(job, "json")))
        (stray,) = [finding for finding in merged["findings"] if finding["check"] == "stray-context"]
        print(
            f"{len(merged['processes'])} logs merged into {len(merged['findings'])} findings; "
            f"one stray context is shared by {len(stray['ranks'])} ranks"
        )


main()
