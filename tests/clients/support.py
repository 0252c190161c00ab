"""Runs real programs under ctxsan on the stand-in driver, and reads what it reports."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["TEST_BUILD"])
DEPS = ROOT / ".deps"
CTXSAN = BUILD / "bin/ctxsan"
SUPPORTED = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]


def conda_python(version):
    return DEPS / "python" / version / "bin/python"


def line_of(source, marker):
    """The number of the one line of `source` that ends with the comment `line: MARKER`."""
    lines = Path(source).read_text(encoding="utf-8").splitlines()
    (number,) = [n for n, text in enumerate(lines, 1) if text.endswith(f"line: {marker}")]
    return number


def for_each_python(mixin):
    """Makes a test case of `mixin` for this interpreter and for each supported version."""
    pythons = {"host": Path(sys.executable), **{v: conda_python(v) for v in SUPPORTED}}
    for name, python in pythons.items():
        attributes = {"python": python, "__module__": mixin.__module__}
        case = type(f"{mixin.__name__}_{name.replace('.', '_')}", (mixin, Case), attributes)
        why = f"no Python {name}: `make setup-clients` gets it if micromamba is installed"
        case = unittest.skipUnless(python.exists(), why)(case)
        setattr(sys.modules[mixin.__module__], case.__name__, case)
    return mixin


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ctxsan-test-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.logs = self.folder / "logs"
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("CTXSAN_")}
        self.environment.update(
            LD_LIBRARY_PATH=str(BUILD / "sim"), PYTHONDONTWRITEBYTECODE="1", PYTHONUTF8="1"
        )

    def require(self, program):
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed: `make setup-all` gets it")

    def libpythons(self, versions="3.1*"):
        libraries = sorted(DEPS.glob(f"python/{versions}/lib/libpython3.*.so.1.0"))
        if not libraries:
            self.skipTest("no libpython: `make setup-clients` gets it if micromamba is installed")
        return libraries

    def execute(self, *command, status=0, timeout=120, **variables):
        """Runs a command in the test's folder, and returns its standard output."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env={**self.environment, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )
        self.stderr = done.stderr
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}\n{done.stderr}")
        return done.stdout

    def check(self, *command, status, **variables):
        """Runs a program under `ctxsan run`, and returns the JSON report."""
        run = [CTXSAN, "run", "--dir", self.logs, "--cupti", "off", "--"]
        self.output = self.execute(*run, *command, status=status, **variables) + self.stderr
        return self.report(status=status)

    def report(self, status):
        return json.loads(self.execute(CTXSAN, "report", "--format=json", self.logs, status=status))

    def records(self, kind):
        lines = [line for log in self.logs.glob("*.jsonl") for line in log.read_bytes().splitlines()]
        return [record for record in map(json.loads, lines) if record["type"] == kind]

    def sole_finding(self, report, check, severity):
        """The report's finding, which must be its only one above a note."""
        findings = [f for f in report["findings"] if f["severity"] != "note"]
        found = [(f["check"], f["severity"]) for f in findings]
        self.assertEqual(found, [(check, severity)], self.output)
        return findings[0]

    def assert_quiet(self, report):
        loud = [f["message"] for f in report["findings"] if f["severity"] != "note"]
        self.assertEqual(loud, [], self.output)

    def assert_cites(self, finding, call, source, *markers):
        """Some event for `call` has the marked lines of `source` in its stack, in this order."""
        wanted = [line_of(source, marker) for marker in markers]
        for event in finding["events"]:
            frames = [f for f in event["stack"] or [] if Path(f["file"] or "").name == source.name]
            if event["call"] == call and [f["line"] for f in frames][: len(wanted)] == wanted:
                return event
        self.fail(f"no {call} at {source.name}:{wanted} in {json.dumps(finding, indent=1)}")
