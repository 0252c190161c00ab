"""Python programs through the shim and the viewer, under each supported interpreter."""

import os
import shutil

from support import BUILD, CTXSAN, HERE, Case, conda_python, for_each_python, line_of

FAULTS = HERE / "python/faults.py"
FORKING = HERE / "python/forking"


@for_each_python
class Frames:
    def fault(self, name, check, script=FAULTS):
        return self.sole_finding(self.check(self.python, script, name, status=1), check, "error")

    def assert_import_chain(self, finding):
        self.assert_cites(finding, "cuInit", FORKING / "hardware.py", "init")
        self.assert_cites(finding, "cuInit", FORKING / "augment.py", "import")
        self.assert_cites(finding, "cuInit", FORKING / "train.py", "import")

    def test_leak_names_the_users_lines(self):
        finding = self.fault("leak", "context-leak")
        self.assert_cites(finding, "cuCtxCreate", FAULTS, "create", "leak", "main")
        self.assertIn(f"faults.py:{line_of(FAULTS, 'create')}", self.output)
        self.assertNotIn("ffi_call", self.output)
        self.assertEqual([record["supported"] for record in self.records("python")], [True])

    def test_names_in_any_script_are_kept(self):
        script = self.folder / os.fsdecode("训练 é ".encode() + b"\xff") / "обучение.py"
        script.parent.mkdir()
        shutil.copy(FAULTS, script)
        finding = self.fault("größe_上下文_𠮷", "context-leak", script)
        event = self.assert_cites(finding, "cuCtxCreate", script, "create", "non-ascii")
        self.assertIn("größe_上下文_𠮷", [frame["function"] for frame in event["stack"]])
        files = {frame.get("file") for stack in self.records("stack") for frame in stack["frames"]}
        self.assertIn(f"{self.folder}/训练 é \uefff/обучение.py", files)

    def test_huge_name_costs_no_record(self):
        self.assert_cites(self.fault("huge_name", "context-leak"), "cuCtxCreate", FAULTS, "create")
        self.assertEqual(self.records("lost"), [])

    def test_each_thread_has_its_own_frames(self):
        finding = self.fault("threads", "destroy-while-current")
        bind = self.assert_cites(finding, "cuCtxSetCurrent", FAULTS, "bind")
        destroy = self.assert_cites(finding, "cuCtxDestroy", FAULTS, "destroy", "main")
        self.assertNotEqual(bind["thread"], destroy["thread"])

    def test_cached_stacks_tell_python_lines_apart(self):
        finding = self.fault("two_binders", "destroy-while-current")
        self.assert_cites(finding, "cuCtxSetCurrent", FAULTS, "second bind")
        # The second borrows the native frames of the first, which lie on both sides of Python's.
        first, second = (stack["frames"] for stack in self.records("stack")
                         if "decode" in [frame.get("function") for frame in stack["frames"]])
        differing = [pair for pair in zip(first, second) if pair[0] != pair[1]]
        self.assertEqual(len(first), len(second))
        self.assertEqual([later["line"] - earlier["line"] for earlier, later in differing], [2])

    def test_calls_during_shutdown(self):
        finding = self.fault("shutdown", "double-destroy")
        self.assert_cites(finding, "cuCtxDestroy", FAULTS, "close")
        self.assert_cites(finding, "cuCtxDestroy", FAULTS, "finalizer")

    def test_calls_after_shutdown(self):
        finding = self.fault("after_shutdown", "double-destroy")
        self.assert_cites(finding, "cuCtxDestroy", FAULTS, "early destroy")

    def test_shutdown_around_daemon_threads(self):
        if self.python == conda_python("3.13t"):
            self.skipTest("free-threaded 3.13 sometimes crashes here by itself, as a daemon thread reattaches")
        variables = {"CTXSAN_STACKS": "all", "MALLOC_PERTURB_": "165"}
        self.assert_quiet(self.check(self.python, FAULTS, "daemons", status=0, **variables))

    def test_use_after_fork_names_the_import(self):
        train = FORKING / "train.py"
        report = self.check(self.python, train, status=1)
        self.assertIn("worker: CUDA error 3", self.output)
        finding = self.sole_finding(report, "use-after-fork", "error")
        self.assert_import_chain(finding)
        self.assert_cites(finding, "fork", train, "fork")
        self.assert_cites(finding, "cuDevicePrimaryCtxRetain", train, "use")

    def test_init_on_import_is_forbidden(self):
        self.environment.update(CTXSAN_FORBID="init-on-import", PYTHONPATH=str(FORKING))
        report = self.check(self.python, "-c", "import train", status=1)
        self.assert_import_chain(self.sole_finding(report, "rule-violation", "error"))

    def test_init_in_the_main_script_is_allowed(self):
        script = FORKING / "hardware.py"
        self.assert_quiet(self.check(self.python, script, status=0, CTXSAN_FORBID="init-on-import"))


class Embedder(Case):
    def test_state_lent_to_another_thread_is_not_read(self):
        for library in self.libpythons():
            with self.subTest(library.name):
                report = self.check(BUILD / "clients/lender", library, status=1)
                stack = self.sole_finding(report, "context-leak", "error")["events"][0]["stack"]
                self.assertEqual([f["function"] for f in stack if f["file"] == "<string>"], [])


class UnknownVersion(Case):
    def test_gives_native_frames_and_says_so(self):
        python = conda_python("3.8")
        if not python.exists():
            self.skipTest("no Python 3.8: `make setup-clients` gets it if micromamba is installed")
        report = self.check(python, FAULTS, "leak", status=1)
        stack = self.sole_finding(report, "context-leak", "error")["events"][0]["stack"]
        self.assertTrue(stack)
        self.assertEqual([f for f in stack if (f["file"] or "").endswith(".py")], [])
        self.assertRegex(self.execute(CTXSAN, "report", self.logs, status=1), r"Python 3\.8.*native")
