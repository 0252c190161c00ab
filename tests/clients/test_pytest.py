"""`pytest --ctxsan` on small suites: who is blamed in the exit status, the terminal and JUnit XML."""

import os
import re
import shutil
import signal
import subprocess
import textwrap
import time
import unittest
from xml.etree import ElementTree

from support import BUILD, CTXSAN, DEPS, HERE, Case

PYTHON = DEPS / "pytest/bin/python"
PYTEST = DEPS / "pytest/bin/pytest"
HEAD = "import atexit, ctypes, os, subprocess, sys, threading, time\nimport ctxsan, gpu, pytest\n"

# What one test does, the check that finds it, and whether the tests after it fail.
PLANTED = {
    "bad_index": ("gpu.launch(5000)", "context-killed", True),
    "leak": ("gpu.create()", "context-leak", False),
    "reset": ("gpu.reset()", "use-after-destroy", True),
    "open_capture": ("gpu.begin_capture()", "capture-broken", True),
}


@unittest.skipUnless(PYTEST.exists(), "no pytest: `make setup-clients` gets it")
class Suite(Case):
    reads_pth = True  # as in site-packages, and unlike after `pip install --target`

    def setUp(self):
        super().setUp()
        shutil.copy(HERE / "suites/gpu.py", self.folder)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        path = BUILD / "python"
        if self.reads_pth:
            hook = self.folder / "site/sitecustomize.py"
            hook.parent.mkdir()
            hook.write_text(f"import site\nsite.addsitedir({str(path)!r})")
            path = hook.parent
        self.environment.update(PYTHONPATH=str(path), TMPDIR=str(self.temporary), COLUMNS="200")

    def write(self, text, name="test_it.py"):
        head = HEAD if name.endswith(".py") else ""
        (self.folder / name).write_text(head + textwrap.dedent(text))

    def pytest(self, *flags, status, command=(PYTEST,), **variables):
        """Runs the suite, and sorts its tests by what JUnit XML says of them."""
        junit = self.folder / "junit.xml"
        junit.unlink(missing_ok=True)
        self.output = self.execute(
            *command, "--ctxsan", f"--junitxml={junit}", *flags, status=status, **variables
        )
        self.failures, self.properties = {}, {}
        cases = list(ElementTree.parse(junit).iter("testcase")) if junit.exists() else []
        self.names = [case.get("name") for case in cases]
        for case in cases:
            for failure in [*case.iter("failure"), *case.iter("error")]:
                self.failures[case.get("name")] = failure.text
            for each in case.iter("property"):
                kind = each.get("name").removeprefix("ctxsan_")
                self.properties.setdefault(kind, {})[case.get("name")] = each.get("value")

    def assert_blamed(self, **checks):
        self.assertEqual(self.properties.get("blamed", {}), checks, self.output)
        for name, check in checks.items():
            self.assertIn(f"[{check}]", self.failures[name])

    def assert_totals(self, totals):
        lines = re.findall(r"^=+ (.*) in [\d.]+s.* =+$", self.output, re.MULTILINE)
        self.assertEqual(lines, [totals], self.output)


class PytestPlanted(Suite):
    def check_planted(self, kind, *flags):
        fault, check, lasting = PLANTED[kind]
        # With 40, xdist gives its first worker five at once, so some test follows the fault there.
        bodies = [fault if number == 3 else "gpu.work()" for number in range(40)]
        self.write("".join(f"def test_{n}():\n    {body}\n" for n, body in enumerate(bodies)))
        self.pytest(*flags, status=1)
        self.assert_blamed(test_3=check)
        self.assertIn("test_it.py:10", self.failures["test_3"])
        self.assertEqual(len(self.names), 40)
        self.assertEqual(len(re.findall(r"^test_it.py::test_3\b", self.output, re.M)), 1)
        victims = self.properties.get("victim_of", {})
        self.assertEqual(set(self.failures), {"test_3", *victims}, self.output)
        self.assertEqual(set(victims.values()), {"test_it.py::test_3"} if lasting else set())
        if not flags:
            self.assertEqual(len(victims), 36 * lasting)
        rest = f", {len(victims)} victims" if victims else ""
        self.assert_totals(f"1 failed, {39 - len(victims)} passed{rest}")
        self.assertEqual(re.findall(r"^FAILED (\S+)", self.output, re.M), ["test_it.py::test_3"])


for planted in PLANTED:
    for suffix, xdist in {"": (), "_under_xdist": ("-n", "2")}.items():
        setattr(
            PytestPlanted,
            f"test_{planted}{suffix}",
            lambda self, kind=planted, flags=xdist: self.check_planted(kind, *flags),
        )


class PytestBlame(Suite):
    def test_each_test_that_shares_a_faulty_helper_fails_and_no_other(self):
        self.write("""
            @pytest.mark.parametrize("n", range(3))
            def test_leak(n): gpu.create()
            def test_clean(): gpu.work()
            def test_own_failure(): assert 1 == 2
            def test_both():
                gpu.destroy_twice()
                assert "my own" == "words"
            @pytest.mark.xfail
            def test_xfail():
                gpu.destroy_twice()
                assert 0
            def test_on_a_thread():
                with ctxsan.label("inner"):
                    thread = threading.Thread(target=gpu.destroy_twice)
                    thread.start(), thread.join()
            @pytest.mark.parametrize("text", ["上" * 300 + "a", "上" * 300 + "b"])
            def test_long(text):
                if text.endswith("b"): gpu.destroy_twice()
        """)
        self.pytest(status=1)
        twice = dict.fromkeys(["test_both", "test_xfail", "test_on_a_thread"], "double-destroy")
        leaks = {f"test_leak[{n}]": "context-leak" for n in range(3)}
        self.assert_blamed(**twice, **leaks, **{self.names[-1]: "double-destroy"})
        self.assertIn("my own", self.failures["test_both"])
        self.assertNotIn("ctxsan", self.failures["test_own_failure"])
        self.assert_totals("8 failed, 2 passed")
        self.pytest("--last-failed", "--collect-only", "-q", status=0)
        self.assertIn("test_leak[2]", self.output)
        self.assertNotIn("test_clean", self.output)

    def test_fixtures_of_any_scope_own_their_faults(self):
        self.write("""
            @pytest.fixture(scope="session")
            def engine(): return gpu.create()
            @pytest.fixture(scope="module")
            def model():
                yield
                gpu.destroy_twice()
            @pytest.fixture
            def batch(): gpu.destroy_twice()
            @pytest.fixture(scope="class")
            def sound():
                context = gpu.create()
                yield
                gpu.destroy(context)
            def test_first(engine, sound): pass
            def test_second(model, engine): pass
            def test_third(batch): pass
            def test_last(): pass
        """)
        self.pytest(status=1)
        self.assert_blamed(
            test_first="context-leak", test_third="double-destroy", test_last="double-destroy"
        )
        for test, fixture in {"first": "engine", "third": "batch", "last": "model"}.items():
            self.assertIn(f"ctxsan: fixture {fixture}: ", self.failures[f"test_{test}"])
        self.assertIn("fixture model, in the teardown of test_it.py::test_last", self.output)
        self.assert_totals("3 passed, 3 errors")

    def test_what_an_exit_handler_destroys_has_not_leaked(self):
        self.write("def test_lazy(): atexit.register(gpu.destroy, gpu.create())")
        self.pytest(status=0)
        self.assert_totals("1 passed")
        self.assertEqual(self.names, ["test_lazy"])

    def test_a_failed_call_that_is_nobodys_fault_is_shown_with_its_test(self):
        self.write("""
            def test_greedy():
                gpu.start()
                gpu.made_by("cuMemAlloc_v2", ctypes.c_size_t(1 << 50))
        """)
        self.pytest(status=1)
        self.assert_blamed()
        self.assertRegex(self.output, r"(?s)note\[out-of-memory\].*call failed in 1 failed test")

    def test_a_fault_at_import_fails_the_run_and_no_test(self):
        self.write("gpu.destroy_twice()\ndef test_clean(): gpu.work()")
        self.pytest(status=1)
        self.assert_blamed()
        self.assertEqual(list(self.failures), ["no_test_to_blame"])
        self.assertIn("collecting test_it.py", self.failures["no_test_to_blame"])

    def test_launches_at_import_are_no_tests(self):
        self.write("gpu.launch(1)\ndef test_bad(): gpu.launch(5000)")
        self.pytest(status=1)
        self.assert_blamed(test_bad="context-killed")
        self.write("gpu.launch(5000)\ndef test_sound(): gpu.work()")
        self.pytest(status=1)
        self.assert_blamed()
        self.assertEqual(self.properties["victim_of"], {"test_sound": "code outside any test"})

    def test_a_subprocess_or_fork_belongs_to_its_test_and_stops_the_run_at_once(self):
        self.write("""
            def test_quiet_child():
                child = [sys.executable, "-c", "import gpu; gpu.work()"]
                assert subprocess.run(child, capture_output=True, check=True).stderr == b""
            def test_child():
                subprocess.run([sys.executable, "-c", "import gpu; gpu.create()"], check=True)
            def test_fork():
                if not os.fork():
                    gpu.destroy_twice()
                    os._exit(0)
                os.wait()
            def test_first_to_use_cuda(): gpu.work()
            def test_fork_too_late():
                if not os.fork():
                    gpu.cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), 1)
                    os._exit(0)
                os.wait()
            def test_never_run(): pass
        """)
        self.pytest("--maxfail=3", status=1)
        self.assert_blamed(
            test_child="context-leak", test_fork="double-destroy", test_fork_too_late="use-after-fork"
        )
        self.assert_totals("3 failed, 2 passed")

    def test_launches_of_two_tests_blame_neither(self):
        self.write("""
            def test_bad(): gpu.launch(5000)
            def test_innocent(): gpu.launch(1)
            def test_notices(): gpu.call("cuCtxSynchronize")
            def test_later(): gpu.work()
        """)
        self.pytest("--ctxsan-no-sync", status=1)
        self.assert_blamed()
        self.assertEqual(list(self.properties["suspected"]), ["test_bad", "test_innocent"])
        self.assertEqual(list(self.properties["victim_of"]), ["test_notices", "test_later"])
        self.assertIn("cannot tell by which test", self.output)

    def test_a_launch_that_a_later_test_notices_is_its_own_tests(self):
        self.write("""
            def test_bad(): gpu.launch(5000)
            def test_notices(): gpu.call("cuCtxSynchronize")
            def test_no_cuda(): assert 1 == 2
        """)
        self.pytest("--ctxsan-no-sync", "--ctxsan-show-victims", status=1)
        self.assert_blamed(test_bad="context-killed")
        self.assertEqual(list(self.properties["victim_of"]), ["test_notices"])
        self.assertEqual(list(self.properties["possible_victim_of"]), ["test_no_cuda"])
        self.assertIn("RuntimeError: cuCtxSynchronize gave 710", self.output)
        self.assert_totals("3 failed")

    def test_a_context_that_is_not_current_is_waited_for(self):
        head = """
            gpu.start()
            primary = gpu.made_by("cuCtxPopCurrent_v2")
            def launch(index):
                gpu.call("cuCtxPushCurrent_v2", primary)
                gpu.launch(index)
                gpu.made_by("cuCtxPopCurrent_v2")
            def on_a_thread(index):
                thread = threading.Thread(target=launch, args=[index])
                thread.start(), thread.join()
            def in_its_own_context(index):
                atexit.register(gpu.destroy, gpu.made_by("cuCtxCreate_v2", 0, 0))
                gpu.launch(index, gpu.made_by("cuModuleLoadData", b"x"))
                gpu.made_by("cuCtxPopCurrent_v2")
            def test_sound(): HOW(1)
            def test_nothing_is_left_current(): assert not gpu.made_by("cuCtxGetCurrent")
            def test_bad(): HOW(5000)
            def test_last(): pass
        """
        for how in ["launch", "on_a_thread", "in_its_own_context"]:
            self.write(head.replace("HOW", how))
            self.pytest(status=1, CTXSAN_CHECKS="second-context=off,context-leak=off")
            self.assert_blamed(test_bad="context-killed")
            self.assert_totals("1 failed, 3 passed")

    def test_no_context_is_waited_for_during_a_capture_or_after_its_end(self):
        self.write("""
            def test_ended():
                gpu.start()
                context = gpu.made_by("cuCtxCreate_v2", 0, 0)
                gpu.launch(1, gpu.made_by("cuModuleLoadData", b"x"))
                gpu.destroy(context)
            @pytest.fixture(scope="module")
            def capture():
                gpu.launch(1)
                stream = gpu.begin_capture()
                primary = gpu.made_by("cuCtxPopCurrent_v2")
                yield
                gpu.call("cuCtxPushCurrent_v2", primary)
                gpu.call("cuStreamEndCapture", stream, ctypes.byref(ctypes.c_void_p()))
            def test_capturing(capture): pass
        """)
        self.pytest(status=0)

    def test_a_fixtures_kill_is_not_put_down_to_its_test(self):
        for scope, body, who in [
            ("module", "gpu.launch(5000); yield", "fixture model, in the setup of test_it.py::test_a"),
            ("module", "yield; gpu.launch(5000)", "fixture model, in the teardown of test_it.py::test_a"),
            ("function", "gpu.launch(5000); yield", "test_it.py::test_a or its fixture model"),
        ]:
            self.write(f"""
                @pytest.fixture(scope="{scope}")
                def model(): {body}
                def test_a(model): gpu.launch(1)
            """)
            self.pytest(status=1)
            self.assertIn(f"\n{who} killed the CUDA context", self.output)
            self.assertIn("(no line of yours is on this stack)", self.output, "the plug-in's wait noticed it")

    def test_repeats_keep_their_tests(self):
        self.write("""
            thrice = pytest.mark.parametrize("n", range(3))
            def greedy(): gpu.start(), gpu.made_by("cuMemAlloc_v2", ctypes.c_size_t(1 << 50))
            @thrice
            @pytest.mark.ctxsan_expect("out-of-memory")
            def test_expected(n): pytest.raises(RuntimeError, greedy)
            @thrice
            def test_greedy(n): greedy()
            @pytest.fixture(scope="module")
            def context(): return gpu.create()
            def test_destroys(context): gpu.destroy(context)
            @thrice
            def test_uses(context, n):
                gpu.call("cuCtxSetCurrent", context)
                gpu.made_by("cuMemAlloc_v2", ctypes.c_size_t(1))
        """)
        self.pytest(status=1)
        self.assert_blamed(test_destroys="use-after-destroy")
        self.assertIn("call failed in 3 failed tests", self.output)
        self.assert_totals("4 failed, 3 passed, 3 victims")

    def test_a_leak_counts_only_its_own_tests_and_says_when_it_cannot(self):
        self.write("""
            @pytest.mark.parametrize("n", [1, 2])
            def test_leak(n):
                for _ in range(n): gpu.create()
            @pytest.mark.parametrize("n", range(2))
            def test_retain(n): gpu.made_by("cuDevicePrimaryCtxRetain", 0)
        """)
        self.pytest(status=1)
        self.assertRegex(self.failures["test_leak[1]"], r"#\d+ was never destroyed")
        self.assertIn("and 1 more from its call site", self.failures["test_leak[2]"])
        self.assertIn("cannot tell which tests took the rest", self.output)

    def test_a_fork_servers_first_test_is_not_blamed_for_later_children(self):
        self.write("""
            import multiprocessing
            def run(target):
                child = multiprocessing.get_context("forkserver").Process(target=target)
                child.start(), child.join()
            def test_first(): run(gpu.work)
            def test_guilty(): run(gpu.destroy_twice)
            @pytest.mark.ctxsan_expect("context-leak")
            def test_expected(): run(gpu.create)
        """)
        self.pytest(status=1)
        self.assert_blamed()
        self.assertEqual(list(self.failures), ["no_test_to_blame"])
        self.assertEqual(list(self.properties["suspected"]), ["test_first", "test_guilty"])
        self.assertIn("cannot tell for which test", self.output)

    def test_the_marker_expects_a_finding(self):
        self.write("""
            expect = pytest.mark.ctxsan_expect
            @expect("double-destroy", "context-leak")
            def test_met(): gpu.destroy_twice(), gpu.create()
            @expect("double-destroy")
            def test_in_child():
                subprocess.run([sys.executable, "-c", "import gpu; gpu.destroy_twice()"])
            @expect("double-destroy")
            def test_unmet(): pass
            @expect("context-leak")
            def test_other(): gpu.create(), gpu.destroy_twice()
            @expect("double-destory")
            def test_misspelt(): pass
            def test_ignored():
                with ctxsan.ignore("double-destroy"): gpu.destroy_twice()
        """)
        self.pytest("--strict-markers", status=1)
        self.assert_blamed(test_other="double-destroy")
        self.assertEqual(list(self.failures), ["test_unmet", "test_other", "test_misspelt"])
        self.assertIn("expected double-destroy", self.failures["test_unmet"])
        self.assertIn("unknown check", self.failures["test_misspelt"])


class PytestSettings(Suite):
    FAULTY = "def test_twice(): gpu.destroy_twice()\ndef test_leak(): gpu.create()\n"

    def test_a_baseline_excuses_old_faults(self):
        self.write(self.FAULTY)
        self.pytest("--ctxsan-output=known.json", status=1)
        self.write(self.FAULTY + "def test_new(): gpu.start(), [gpu.cuda.cuCtxPopCurrent_v2(None) for _ in 'ab']")
        self.pytest("--ctxsan-baseline=known.json", status=1)
        self.assert_blamed(test_new="unbalanced-pop")

    def test_ini_options_hold_from_any_folder_and_flags_outrank_them(self):
        self.write(self.FAULTY)
        self.write("double-destroy:destroy_twice\n", "known.supp")
        options = "ctxsan_suppressions=known.supp\nctxsan_checks=context-leak=warning\n"
        self.write(f"[pytest]\n{options}ctxsan_fail_on=error\nctxsan_dir=logs\n", "pytest.ini")
        self.pytest("..", command=("env", "-C", "tmp", PYTEST), status=0)
        self.assertIn("warning[context-leak]", self.output)
        self.assertTrue(list(self.logs.glob("*.jsonl")))
        self.pytest("--ctxsan-fail-on=warning", status=1)
        self.assert_blamed(test_leak="context-leak")

    def test_bad_settings_stop_it_before_any_test(self):
        self.write(self.FAULTY)
        for flag in ["fail-on=loud", "baseline=absent.json", "checks=no-such=off", "dir=gpu.py/in"]:
            self.pytest(f"--ctxsan-{flag}", status=4)
            self.assertRegex(self.stderr, "loud|absent.json|no-such|gpu.py/in")
        self.pytest("--ctxsan-output=absent/out.json", status=4)
        self.assertIn("cannot write", self.stderr)
        self.pytest(status=4, CTXSAN_FAULTS="loud")
        self.assertIn("CTXSAN_FAULTS", self.stderr)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_a_run_whose_logs_were_deleted_does_not_pass(self):
        self.write("def test_tidy(): gpu.work(), os.system('rm -r $CTXSAN_DIR')")
        self.pytest(status=1)
        self.assertIn("were deleted while the tests ran", self.output)

    def test_a_run_that_lost_records_does_not_pass(self):
        self.write("""
            def test_many():
                for n in range(60): exec(compile("gpu.destroy(gpu.create())", str(n), "exec"))
        """)
        self.pytest(status=1, CTXSAN_MAX_LOG="64K")
        self.assertIn("Not all of this run was seen", self.output)
        self.pytest("--ctxsan-allow-incomplete", status=0, CTXSAN_MAX_LOG="64K")


class PytestManners(Suite):
    def test_without_the_flag_it_does_nothing(self):
        self.write("""
            @pytest.mark.ctxsan_expect("no-context")
            def test_alone():
                gpu.destroy_twice()
                assert not ctxsan.active() and "CTXSAN_LABEL" not in os.environ
                assert "_ctxsan_start" not in sys.modules
        """)
        self.assertNotIn("= ctxsan =", self.execute(PYTEST, "--strict-markers"))

    def test_a_clean_run_keeps_the_interpreters_flags_and_leaves_nothing(self):
        self.write("""
            def test_same():
                gpu.work()
                assert ctxsan.active() and os.getcwd() in sys.path and "mine" in sys._xoptions
            def test_no_viewer_ran(): assert not os.times().children_user
        """)
        self.write("[pytest]\naddopts = --ctxsan --import-mode=importlib\n", "pytest.ini")
        self.output = self.execute(PYTHON, "-X", "mine", "-W", "error", "-m", "pytest")
        self.assert_totals("2 passed")
        self.assertIn("No errors or warnings.", self.output)
        self.assertEqual((self.stderr, os.listdir(self.temporary)), ("", []))
        self.assertFalse((self.folder / "ctxsan-reports").exists())

    def test_no_variable_comes_or_goes_while_the_suite_may_have_threads(self):
        self.write("""
            def watch(event, arguments):
                added = event == "os.putenv" and arguments[0] not in os.environb
                if (added or event == "os.unsetenv") and arguments[0].startswith(b"CTXSAN_"):
                    with open("changes", "a") as file: print(event, arguments, file=file)
            sys.addaudithook(watch)
            def pytest_sessionfinish():
                with open("labels", "a") as file: file.write(os.getenv("CTXSAN_LABEL", "") + ";")
        """, "conftest.py")
        self.write("""
            @pytest.fixture(scope="session")
            def model(): yield
            @pytest.mark.parametrize("n", range(2))
            def test_it(model, n): gpu.work()
        """)
        changes = self.folder / "changes"
        changes.touch()
        self.pytest(status=0)
        self.pytest("-n", "1", status=0)
        self.pytest(status=0, CTXSAN_LABEL="nightly")
        self.assertEqual(changes.read_text(), "")
        self.assertEqual((self.folder / "labels").read_text(), ";;;nightly;")

    def test_a_caller_of_pytest_main_is_told_what_to_do_and_that_works(self):
        self.write("def test_twice(): gpu.destroy_twice()")
        self.write("print('once')\nsys.exit(pytest.main())", "main.py")
        self.pytest(command=(PYTHON, "main.py"), status=4)
        self.assertEqual(self.output, "once\n")
        self.assertIn("python -m ctxsan run --", self.stderr)
        self.pytest(command=(PYTHON, "-m", "ctxsan", "run", "--", PYTHON, "main.py"), status=1)
        self.assert_blamed(test_twice="double-destroy")

    def test_the_story_is_told_when_pytest_dies(self):
        self.write("def test_fatal(): gpu.destroy_twice()")
        self.pytest(status=-signal.SIGABRT, CTXSAN_ON_ERROR="abort")
        self.assertRegex(self.stderr, r"(?s)SIGABRT.*error\[double-destroy\].*test_it.py::test_fatal")
        self.pytest("-n", "1", status=1, CTXSAN_ON_ERROR="abort")
        self.assert_blamed(test_fatal="double-destroy")

        self.write("sys.exit(pytest.main())", "main.py")
        preload = self.execute(CTXSAN, "--print-preload").strip()
        variables = {"CTXSAN_ON_ERROR": "abort", "LD_PRELOAD": preload}
        self.pytest(command=(PYTHON, "main.py"), status=-signal.SIGABRT, **variables)
        self.assertIn("error[double-destroy]", self.stderr)

    def test_an_exit_without_a_verdict_hides_no_fault(self):
        for index, status in [(1, 0), (5000, 1)]:
            self.write(f"def test_a(): gpu.launch({index})\ndef test_b(): os._exit(0)")
            self.pytest(status=status)
            self.assertEqual(len(os.listdir(self.temporary)), status)

    def test_a_suite_that_is_ended_in_a_wait_says_so_and_keeps_its_logs(self):
        self.write("""
            # pytest removes a variable as the test ends, which can fail an exec that shares them.
            COPY = dict(os.environ)
            def end():
                status = [sys.executable, "-m", "ctxsan", "status", str(os.getpid())]
                look = lambda: subprocess.run(status, env=COPY, capture_output=True).stdout
                while b"cuCtxSynchronize" not in look():
                    time.sleep(0.1)
                os.kill(os.getppid(), 15)
            def test_hangs():
                gpu.launch(60 * 10**9, kernel=b"busy")
                threading.Thread(target=end).start()
                gpu.made_by("cuCtxPopCurrent_v2")
        """)
        self.pytest(status=-signal.SIGTERM)
        self.assertRegex(self.stderr, r"(?s)SIGTERM.*was in cuCtxSynchronize.*busy.*Logs: ")
        self.assertTrue(list(self.temporary.glob("*/*.jsonl")))

    def test_other_plugins_sum_up_once_after_a_leak(self):
        self.write("def pytest_terminal_summary(): print('their table')", "conftest.py")
        self.write("def test_leak(): gpu.create()")
        self.pytest(status=1)
        self.assertEqual(self.output.count("their table"), 1)

    def test_an_interrupt_reaches_the_tests_and_the_summary_follows(self):
        self.write("""
            def test_leak(): gpu.create()
            def test_slow():
                open("started", "w").close()
                time.sleep(60)
        """)
        with subprocess.Popen(
            [PYTEST, "--ctxsan"],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            while not (self.folder / "started").exists() and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            self.output = process.communicate(timeout=60)[0]
        self.assertEqual(process.returncode, 2, self.output)
        self.assert_totals("1 failed")

    def test_options_hold_for_the_story_too(self):
        self.write("def test_a(): gpu.destroy_twice(), os._exit(0)")
        self.pytest("--ctxsan-dir=logs", "--ctxsan-fail-on=never", status=0)
        self.assertRegex(self.stderr, rf"(?s)error\[double-destroy\].*Logs: {self.logs}\n")
        self.pytest("--ctxsan-checks=double-destroy=off", status=0)
        self.assertEqual((self.stderr, os.listdir(self.temporary)), ("", []))

    def test_a_pytest_that_runs_no_test_leaves_nothing(self):
        self.write("[pytest", "broken.ini")
        for flag, status in [("--help", 0), ("--version", 0), ("-pno:ctxsan", 4), ("-cbroken.ini", 4)]:
            self.pytest(flag, status=status)
            self.assertNotIn("Traceback", self.stderr)
            self.assertEqual(os.listdir(self.temporary), [])

    def test_a_plugin_that_a_conftest_names_says_that_it_came_too_late(self):
        self.write("pytest_plugins = ['ctxsan.plugin']", "conftest.py")
        self.pytest(status=4, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        self.assertIn("must be in the process from its start", self.stderr)

    def test_a_plugin_may_call_cuda_as_it_is_imported(self):
        self.write("atexit.register(gpu.destroy, gpu.create())", "eager.py")
        self.write("def test_sound(): gpu.work()")
        for flags in [(), ("--ctxsan-checks=context-churn=off",), ("--ctxsan-dir=logs",)]:
            self.pytest("-peager", *flags, command=(PYTHON, "-m", "pytest"), status=0)
            self.assertIn("No errors or warnings.", self.output)
            self.assertEqual(os.listdir(self.temporary), [])

    def test_a_test_may_run_pytest_with_the_flag(self):
        self.write("def test_inner(): gpu.work()", "inner.py")
        self.write("def test_outer(): assert not os.system(f'{sys.argv[0]} --ctxsan -q inner.py')")
        self.pytest(status=0)
        self.assert_totals("1 passed")


class PytestSettingsWithoutPth(PytestSettings):
    reads_pth = False


class PytestMannersWithoutPth(PytestManners):
    reads_pth = False


class PytestStart(Suite):
    def setUp(self):
        super().setUp()
        self.write("print('imported under the shim:', ctxsan.active(), flush=True)", "teller.py")
        self.write("def test_sound(): gpu.work()")

    def starts(self, *command, **variables):
        """For each time that pytest came as far as its plug-ins, whether the shim was there."""
        self.pytest("-pteller", command=command, status=0, **variables)
        self.assert_totals("1 passed")
        return re.findall(r"imported under the shim: (\w+)", self.output)

    def test_pytest_is_imported_once(self):
        self.environment["PYTHONPATH"] += f":{self.folder}"
        for command in [(PYTEST,), (PYTHON, "-m", "pytest"), (PYTHON, "-Werror", "-mpytest", "-rf")]:
            self.assertEqual(self.starts(*command), ["True"])
        self.assertEqual(self.starts(PYTEST, "--ctxsan-fail-on=error"), ["True"])

    def test_the_pth_files_of_other_packages_run_only_under_the_shim(self):
        packages = self.folder / "packages"
        packages.mkdir()
        for installed in (BUILD / "python").iterdir():
            (packages / installed.name).symlink_to(installed)
        for name in "__editable__.mine", "_numba_cuda_redirector", "a1_coverage", "distutils":
            (packages / f"{name}.pth").write_text("import ctxsan; print('read:', ctxsan.active(), flush=True)")
        (self.folder / "site/sitecustomize.py").write_text(f"import site\nsite.addsitedir({str(packages)!r})")
        self.assertEqual(self.starts(PYTHON, "-m", "pytest"), ["True"])
        self.assertEqual(re.findall(r"^read: (\w+)", self.output, re.M), ["True"] * 4)

    def test_pytest_starts_again_for_an_option_of_the_shim(self):
        self.assertEqual(self.starts(PYTHON, "-m", "pytest", "--ctxsan-dir=logs"), ["True", "True"])
        self.assertTrue(list(self.logs.glob("*.jsonl")))

    def test_the_plugin_steps_in_for_a_variable_or_a_missing_tmpdir(self):
        for variables in [{"TMPDIR": "absent"}, {"CTXSAN_RUN": "mine"}]:
            self.assertEqual(self.starts(PYTHON, "-m", "pytest", **variables), ["False", "True"])

    def test_a_variable_that_a_plugin_sets_holds(self):
        self.write("os.environ['CTXSAN_CHECKS'] = 'double-destroy=off'", "setter.py")
        self.write("def test_twice(): gpu.destroy_twice()")
        self.starts(PYTHON, "-m", "pytest", "-psetter")

    def test_a_wrapper_that_is_named_pytest_is_left_alone(self):
        self.write("""
            import subprocess, sys
            sys.exit(subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]]))
        """, "tmp/pytest")
        self.assertEqual(self.starts(PYTHON, "tmp/pytest"), ["True"])

    def test_another_release_that_comes_first_on_the_path_is_left_alone(self):
        (self.folder / "site/ctxsan").mkdir()
        (self.folder / "site/ctxsan/__init__.py").touch()
        (self.folder / "pytest.py").write_text("import os\nprint('CTXSAN_RUN' in os.environ)")
        self.assertEqual(self.execute(PYTHON, "-m", "pytest", "--ctxsan") + self.stderr, "False\n")

    def test_a_signal_as_the_child_starts_reaches_it(self):
        with (self.folder / "site/sitecustomize.py").open("a") as hook:  # only the child gets here
            hook.write("\nimport os, time\nos.kill(os.getppid(), 15)\ntime.sleep(60)")
        self.pytest(status=-signal.SIGTERM)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_another_program_with_the_same_flag_is_left_alone(self):
        self.write("print(ctxsan.active())", "other.py")
        for words in [("other.py",), ("-m", "other", "pytest"), ("-m", "other", "-m", "pytest")]:
            self.assertEqual(self.execute(PYTHON, *words, "--ctxsan") + self.stderr, "False\n")
