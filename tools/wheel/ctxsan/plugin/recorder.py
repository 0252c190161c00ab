"""Runs beside the tests, in pytest's own process or in each xdist worker.

It labels each test and fixture. A test that would pass is failed at once if it has caused a
finding. What the verdict needs to know of a test travels in the `ctxsan` attribute of its reports.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Generator
from os import getpid, listdir  # by name, since tests replace what is in os
from resource import RUSAGE_CHILDREN, getrusage
from time import CLOCK_REALTIME, clock_gettime
from typing import Any

import pytest

import ctxsan
from ctxsan import _shim
from ctxsan._report import Report
from ctxsan.plugin import blame, wording
from ctxsan.plugin.settings import Settings

Wrapper = Generator[None, Any, None]

# The runtime and the libraries repeat a lasting error without asking the driver again.
_CUDA_ERROR = re.compile(
    r"CUDA (driver )?error|CUDA_ERROR_|cudaError|CU[A-Z]+_STATUS_|\[CUDA\]|graph capture", re.I
)


def key_of(charge: blame.Charge) -> str:
    """The same for one charge while its test runs and at the end."""
    return f"{charge.check} {charge.culprit}"


class _Labels:
    """The labels that the plug-in has pushed. A child process starts from CTXSAN_LABEL.

    That variable is only ever replaced. To add or remove one moves the others, and a subprocess
    that another thread is starting at that moment fails with EFAULT.
    """

    def __init__(self) -> None:
        self.depth = 0

    @contextlib.contextmanager
    def holding(self, text: str, for_children: str = "") -> Generator[None, None, None]:
        outer = os.environ.get("CTXSAN_LABEL", "")
        os.environ["CTXSAN_LABEL"] = os.fsdecode(_shim.encode(for_children or text))
        self.depth += 1
        try:
            with ctxsan.label(text):
                yield
        finally:
            self.depth -= 1
            os.environ["CTXSAN_LABEL"] = outer


class _News:
    """Says cheaply which logs may hold something new, so that a clean test starts no viewer."""

    def __init__(self) -> None:
        self._folder = os.environ.get("CTXSAN_DIR", "")
        self._seen = self._listing()
        self._count = _shim.finding_count()
        self._children = getrusage(RUSAGE_CHILDREN)

    def _listing(self) -> set[str]:
        try:
            return {name for name in listdir(self._folder) if name.endswith(".jsonl")}
        except OSError:
            return set()

    def logs(self) -> list[str]:
        logs = set()
        if getrusage(RUSAGE_CHILDREN) != self._children:
            new = self._listing() - self._seen
            self._seen |= new
            logs = {f"{self._folder}/{name}" for name in new}
        if _shim.finding_count() != self._count:
            logs.update(filter(None, [_shim.flush()]))
        return sorted(logs)

    def catch_up(self) -> None:
        self._count = _shim.finding_count()
        self._children = getrusage(RUSAGE_CHILDREN)


class Recorder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._labels = _Labels()
        self._news = _News()
        self._trials = blame.Trials()
        self._trial = blame.Trial("")
        self._told: set[str] = set()
        self._faulty_calls = 0
        self._bad_marker = ""
        self._waiting = not settings.no_sync
        self._in_test = False  # from its own first fixture until its teardown
        if os.environ.get("CTXSAN_ON_ERROR", "").strip().lower() in ("abort", "trap"):
            _shim.print_to(os.dup(2))  # what pytest has captured dies with the process

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        if not isinstance(collector, pytest.File):
            yield
            return
        with self._labels.holding(blame.COLLECTING + blame.label_of_test(collector.nodeid)):
            yield
            self._wait()

    def _wait(self) -> None:
        """So that a kernel's fault is noticed in its own test, and no launch stays suspect."""
        if self._waiting and _shim.synchronize():
            self._waiting = False  # the error lasts, and more failed calls would tell nothing

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        marks = list(item.iter_markers("ctxsan_expect"))
        expected = [str(check).lower() for mark in marks for check in mark.args]
        self._trial = self._trials.add(blame.Trial(item.nodeid, getpid(), expected))
        self._trial.captures_before = _shim.open_captures()
        self._trial.began = clock_gettime(CLOCK_REALTIME)
        self._faulty_calls = _shim.faulty_calls()
        self._told.clear()
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._labels.holding(blame.label_of_test(item.nodeid)))
            self._bad_marker = self._expect(stack, expected) if marks else ""
            yield

    def _expect(self, stack: contextlib.ExitStack, checks: list[str]) -> str:
        """Keeps an expected fault from stopping the process. Returns a complaint, if any."""
        if not checks or not all(re.fullmatch(r"[a-z-]+", check) for check in checks):
            return 'it takes the names of checks, as in ctxsan_expect("no-context")'
        try:
            stack.enter_context(ctxsan.ignore(*checks))
        except ValueError as error:
            return str(error)
        return ""

    def pytest_runtest_setup(self) -> None:
        if self._bad_marker:
            pytest.fail(f"ctxsan_expect: {self._bad_marker}", pytrace=False)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        def labelled(phase: str) -> contextlib.AbstractContextManager[None]:
            own = blame.label_of_fixture(phase, fixturedef.argname)
            whole = f"{blame.label_of_test(self._trial.nodeid)} > {own}"
            # After an interruption, fixtures are torn down outside any test.
            return self._labels.holding(own if self._labels.depth else whole, whole)

        def wait_if_shared() -> None:
            """Keeps apart the launches of a test and of a fixture that serves others too."""
            if shared and not self._in_test and self._labels.depth:
                self._wait()

        def begin_teardown() -> None:
            wait_if_shared()
            teardown.enter_context(labelled("teardown"))

        shared = fixturedef.scope != "function"
        self._in_test |= not shared
        # Finalisers run last first, so these two enclose the fixture's own.
        teardown = contextlib.ExitStack()
        fixturedef.addfinalizer(teardown.close)
        with labelled("setup"):
            yield
        fixturedef.addfinalizer(begin_teardown)
        wait_if_shared()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        self._in_test = True

    # Within pytest's capture, so that what a failing kernel prints stays with its test.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        self._in_test = False
        yield
        self._trial.left_capturing = _shim.open_captures() > self._trial.captures_before
        # Not before its own fixtures are gone: one of them may hold a kernel back on purpose.
        self._wait()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Wrapper:
        trial = self._trial
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        told: list[str] = []
        if report.failed:
            trial.failed = True
            trial.met_fault |= _shim.faulty_calls() != self._faulty_calls
            trial.met_fault |= bool(call.excinfo and _CUDA_ERROR.search(call.excinfo.exconly()))
        elif not trial.failed:  # else the verdict adds the story, and no viewer need run now
            told = self._fail_if_to_blame(report)
        self._news.catch_up()
        report.ctxsan = {
            "pid": trial.pid,
            "began": trial.began,
            "expected": list(trial.expected),
            "met_fault": trial.met_fault,
            "captures_before": trial.captures_before,
            "left_capturing": trial.left_capturing,
            "told": told,
        }

    def _fail_if_to_blame(self, report: pytest.TestReport) -> list[str]:
        logs = self._news.logs()
        if not logs:
            return []
        try:
            found = Report.read(*self._settings.report_flags(), *logs)
        except ctxsan.Error:
            return []  # the verdict reads the same logs, and says what is wrong with them
        charges = [
            charge
            for charge in blame.judge(found, self._trials, self._settings).charges
            if charge.fails and charge.culprit and charge.culprit.trial is self._trial
            if key_of(charge) not in self._told
            # The test's own fault, noticed only now, is for the verdict to put in its place.
            if report.when != "teardown" or charge.culprit.phase == "teardown"
        ]
        if charges:
            report.outcome = "failed"
            report.longrepr = "\n\n".join(map(wording.story, charges))
            vars(report).pop("wasxfail", None)
        self._told.update(map(key_of, charges))
        return list(map(key_of, charges))
