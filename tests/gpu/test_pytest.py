"""From an installed wheel, `pytest --ctxsan` blames the one test of 200 that holds a fault."""
import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import torch_suite
from support import BUILD, KEEP

CULPRIT = f"test_{torch_suite.PLANTED_AT}"


def properties(cases, name):
    return {case.get("name"): each.get("value")
            for case in cases for each in case.iter("property") if each.get("name") == name}


class Planted(unittest.TestCase):
    def check(self, fault, *checks):
        for module in ("torch", "pytest", "xdist", "pip"):
            if not importlib.util.find_spec(module):
                self.skipTest(f"{module} is not installed")
        wheel = next((BUILD / "dist").glob("*.whl"), None)
        if not wheel:
            self.skipTest(f"there is no wheel in {BUILD / 'dist'}: `make wheel` builds it")
        folder = Path(tempfile.mkdtemp(prefix="ctxsan-suite-"))
        self.addCleanup(shutil.rmtree, folder)
        line = torch_suite.write(folder, fault)
        python = torch_suite.install(wheel, folder / "venv")

        def run(workers):
            logs = Path(tempfile.mkdtemp(prefix=f"pytest-{fault}-n{workers}-", dir=KEEP or folder)).resolve()
            flags = ["--ctxsan", f"--junitxml={logs}/junit.xml", f"-n{workers}"]
            done = subprocess.run(
                [python, "-m", "pytest", "--tb=line", "-pno:cacheprovider", *flags, "test_torch.py"],
                cwd=folder, env={**os.environ, "COLUMNS": "160", "TMPDIR": str(logs)},
                capture_output=True, text=True, timeout=120)
            (logs / "output.txt").write_text(done.stdout + done.stderr)
            return done, logs / "junit.xml"

        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(run, (0, 2)))
        for done, junit in runs:
            self.judge(done, junit, line, checks)

    def judge(self, done, junit, line, checks):
        told = f"\n{' '.join(done.args)}\n{done.stdout[-4000:]}\n{done.stderr[-3000:]}"
        self.assertEqual(done.returncode, 1 if checks else 0, told)
        cases = list(ElementTree.parse(junit).iter("testcase"))
        self.assertEqual(len(cases), torch_suite.COUNT, told)
        failures = {case.get("name"): each.text
                    for case in cases for each in case if each.tag in ("failure", "error")}
        blamed = properties(cases, "ctxsan_blamed")
        self.assertEqual(list(blamed), [CULPRIT] if checks else [], told)
        if not checks:
            return
        self.assertIn(blamed[CULPRIT], checks, told)
        self.assertIn(f"test_torch.py:{line}", failures[CULPRIT], told)
        self.assertTrue(re.search(f"^test_torch.py::{CULPRIT}\\b", done.stdout, re.M), told)
        victims = {**properties(cases, "ctxsan_victim_of"), **properties(cases, "ctxsan_possible_victim_of")}
        self.assertEqual(set(failures), {CULPRIT, *victims}, told)
        self.assertLessEqual(set(victims.values()), {f"test_torch.py::{CULPRIT}"}, told)


class Suites(Planted):
    def test_nothing_planted(self):
        self.check(None)

    def test_leaked_context(self):
        self.check("leak", "context-leak")

    def test_capture_left_open(self):
        self.check("open_capture", "capture-broken")


class Alone(Planted):
    def test_bad_index(self):
        self.check("bad_index", "context-killed")

    def test_device_reset(self):
        self.check("reset", "reset-in-use", "use-after-destroy", "lost-in-reset")
