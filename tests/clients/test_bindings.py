"""NVIDIA's cuda-bindings wheel drives the stand-in through the shim."""

import unittest

from support import DEPS, HERE, Case

PYTHON = DEPS / "bindings/bin/python"
PROGRAM = HERE / "python/bindings.py"


@unittest.skipUnless(
    (DEPS / "bindings/installed").exists(), "no cuda-bindings: `make setup-clients` gets it"
)
class Bindings(Case):
    def test_correct_program_is_quiet_and_all_its_contexts_are_seen(self):
        report = self.check(PYTHON, PROGRAM, "correct", status=0)
        self.assert_quiet(report)
        (process,) = report["processes"]
        self.assertEqual([c["kind"] for c in process["contexts"]], ["created", "primary", "green"])
        self.assertEqual(self.records("gap"), [])

    def test_green_context_destroyed_while_current(self):
        report = self.check(PYTHON, PROGRAM, "green_destroyed_while_current", status=1)
        finding = self.sole_finding(report, "destroy-while-current", "error")
        self.assert_cites(finding, "cuGreenCtxDestroy", PROGRAM, "destroy")
        self.assert_cites(finding, "cuCtxPushCurrent", PROGRAM, "push")
        self.assert_cites(finding, "cuGreenCtxCreate", PROGRAM, "green")

    def test_failed_call_is_explained(self):
        report = self.check(PYTHON, PROGRAM, "no_context", status=1)
        self.assertIn("CUDA_ERROR_INVALID_CONTEXT", self.output)
        finding = self.sole_finding(report, "no-context", "error")
        self.assert_cites(finding, "cuMemAlloc", PROGRAM, "allocate")
        self.assert_cites(finding, "cuCtxPopCurrent", PROGRAM, "pop")
