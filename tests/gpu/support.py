"""Runs a program with and without ctxsan, and finds things in its report."""
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", "build")).resolve()
CTXSAN = BUILD / "bin/ctxsan"
KEEP = os.environ.get("TEST_KEEP")  # a folder for the logs, which are otherwise removed


def native(program, name):
    path = BUILD / "tests/gpu" / program
    if not path.exists():
        raise unittest.SkipTest(f"{path.name} was not built: it needs nvcc and its libraries")
    return [str(path), name]


def python(script, *modules):
    for module in modules:
        if not importlib.util.find_spec(module.split(".")[0]) or not importlib.util.find_spec(module):
            raise unittest.SkipTest(f"{module} is not installed")
    return [sys.executable, str(HERE / "python" / script)]


def tool(name):
    return shutil.which(name) or unittest.TestCase().skipTest(f"{name} is not installed")


def marked(source, marker):
    """The (file name, line) of each line of `source` that has the comment @marker."""
    lines = next(HERE.glob(f"*/{source}")).read_text().splitlines()
    found = [(source, n) for n, line in enumerate(lines, 1) if f"@{marker} " in line + " "]
    assert found, f"{source} has no @{marker}"
    return found


def place(frame):
    return frame and (Path(frame.get("file") or "").name, frame.get("line"))


def execute(command, **variables):
    environment = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false", **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


class Checked:
    """One run under `ctxsan run`."""

    def __init__(self, case, command, *flags):
        self.case = case
        self.logs = Path(tempfile.mkdtemp(prefix=case.id().split(".")[-1] + "-", dir=KEEP))
        if not KEEP:
            case.addCleanup(shutil.rmtree, self.logs)
        self.process = execute([CTXSAN, "run", "--dir", self.logs, *flags, "--", *command])
        (self.logs / "stderr.txt").write_text(self.process.stderr)
        self.report = json.loads(self.written("json") or "null")
        self.require(self.report, "there is no report")
        self.contexts = [c for process in self.report["processes"] for c in process["contexts"]]

    def written(self, form):
        return execute([CTXSAN, "report", "--format", form, self.logs]).stdout

    def require(self, condition, complaint):
        if not condition:
            self.case.fail(f"{complaint}\n{self.process.stdout[-500:]}\n{self.process.stderr[-5000:]}")

    def faults(self):
        return [f for f in self.report["findings"] if f["severity"] != "note"]

    def finding(self, check, severity="error"):
        found = [f for f in self.faults() if (f["check"], f["severity"]) == (check, severity)]
        self.require(len(found) == 1, f"{len(found)} findings of {check}:{severity}, not 1")
        return found[0]

    def cites(self, finding, role, source, marker):
        """The event whose role has this word must have the marked line on its stack."""
        events = [event for event in finding["events"] if role in event["role"]]
        places = [place(frame) for event in events for frame in event["stack"]]
        self.require(marked(source, marker)[0] in places, f"no '{role}' event at @{marker}")

    def blames(self, finding, source, marker):
        site = place(finding["events"][finding["cause"]]["site"])
        self.require(site == marked(source, marker)[0], f"{site} is blamed, not @{marker}")

    def is_quiet_like(self, command):
        plain = execute(command)
        self.case.assertEqual(plain.returncode, 0, plain.stderr[-2000:])
        self.require(self.process.stdout == plain.stdout, f"the output differs from {plain.stdout}")
        self.require(self.process.returncode == 0, "the run failed")
        self.require(not self.faults(), "there are errors or warnings")
        self.require(all(p["complete"] for p in self.report["processes"]), "a log is incomplete")

    def has_real_cupti_ids(self):
        for context in self.contexts:
            self.require(context["cupti"]["context_id"] == context["driver_id"] is not None,
                         f"no real CUPTI ID in {context}")
