"""Real Go and Rust programs."""

import unittest

from support import BUILD, HERE, Case

GO, GO_SOURCE = BUILD / "clients/go-faults", HERE / "go/main.go"
RUST, RUST_SOURCE = BUILD / "clients/rust-guard", HERE / "rust/guard.rs"


@unittest.skipUnless(GO.exists(), "go is not installed: `make setup-all` gets it")
class Go(Case):
    def test_locked_goroutine_is_quiet(self):
        self.assert_quiet(self.check(GO, "correct", status=0))
        self.assertIn("cuMemAlloc: 0", self.output)

    def test_constructor_that_waits_for_a_cuda_call(self):
        self.assert_quiet(self.check(GO, "load", BUILD / "clients/libwaiting.so", status=0))
        self.assertIn("loaded: true", self.output)

    def test_leak_is_an_error_though_no_exit_handler_runs(self):
        finding = self.sole_finding(self.check(GO, "leak", status=1), "context-leak", "error")
        self.assertEqual(self.records("exit"), [])
        self.assert_cites(finding, "cuCtxCreate", GO_SOURCE, "create")

    def test_leak_is_a_warning_when_nobody_saw_the_end(self):
        shim = str(BUILD / "lib/libctxsan.so")
        self.output = self.execute(GO, "leak", LD_PRELOAD=shim, CTXSAN_DIR=str(self.logs))
        self.sole_finding(self.report(status=0), "context-leak", "warning")

    def test_goroutine_that_changes_thread(self):
        report = self.check(GO, "moved", status=1, CTXSAN_CHECKS="context-leak=off")
        finding = self.sole_finding(report, "no-context", "error")
        self.assertIn("cuMemAlloc: 201", self.output)
        self.assertIn("runtime.LockOSThread", self.output)
        use = self.assert_cites(finding, "cuMemAlloc", GO_SOURCE, "allocate")
        bind = self.assert_cites(finding, "cuCtxSetCurrent", GO_SOURCE, "bind")
        self.assertNotEqual(use["thread"], bind["thread"])

    def test_thread_unlocked_with_its_context_bound(self):
        report = self.check(GO, "unlocked", status=1)
        finding = self.sole_finding(report, "destroy-while-current", "error")
        self.assert_cites(finding, "cuCtxSetCurrent", GO_SOURCE, "bind")
        self.assert_cites(finding, "cuCtxDestroy", GO_SOURCE, "destroy")


@unittest.skipUnless(RUST.exists(), "rustc is not installed: `make setup-all` gets it")
class Rust(Case):
    def test_guard_that_is_finished_is_quiet(self):
        self.assert_quiet(self.check(RUST, "1920", status=0))

    def test_early_return_skips_the_pop(self):
        report = self.check(RUST, "wide", status=0)
        finding = self.sole_finding(report, "unbalanced-push", "warning")
        event = self.assert_cites(finding, "cuCtxPushCurrent", RUST_SOURCE, "push", "guard")
        names = [frame["function"] for frame in event["stack"][:2]]
        self.assertRegex(names[0], r"^<?guard::PushGuard>?::new$")
        self.assertEqual(names[1], "guard::decode")
