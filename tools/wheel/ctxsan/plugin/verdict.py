"""Judges the whole run once its tests are over, in pytest's own process or xdist's controller."""

from __future__ import annotations

import os
import shlex
import sys
import time
from collections.abc import Generator
from typing import Any

import pytest

import ctxsan
from ctxsan import _command, _shim
from ctxsan._report import Context, Report
from ctxsan.plugin import blame, preload, wording
from ctxsan.plugin.recorder import key_of
from ctxsan.plugin.results import Results
from ctxsan.plugin.settings import Settings


def _may_leak(context: Context) -> bool:
    if context.kind != "primary":
        return context.alive and not context.raw["adopted"]
    holders = context.raw.get("holders", ())
    return context.alive and any(each["retains"] - each["releases"] > 1 for each in holders)


class Verdict:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self._config = config
        self._settings = settings
        self._channel = config.stash.get(preload.CHANNEL, None)
        self._results = Results(config)
        self._started = time.time()
        self._folder = os.environ.get("CTXSAN_DIR", "")
        self._run = os.environ.get("CTXSAN_RUN", "")
        self._trials = blame.Trials()
        self._latest: dict[tuple[str, object], blame.Trial] = {}
        self._reports: dict[blame.Trial, list[pytest.TestReport]] = {}
        self._lines: list[tuple[str, str]] = []  # of the summary, each with its colour
        self._session: pytest.Session | None = None
        self._in_copy = self._keep_logs = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._results.all.append(report)
        key = report.nodeid, getattr(report, "node", None)
        if report.when == "setup" or key not in self._latest:
            self._latest[key] = self._trials.add(blame.Trial(report.nodeid))
        trial = self._latest[key]
        self._reports.setdefault(trial, []).append(report)
        facts = getattr(report, "ctxsan", None)  # none comes from a worker that crashed
        trial.failed |= report.failed and not (facts and facts["told"])
        if facts:
            trial.pid, trial.expected = facts["pid"], facts["expected"]
            trial.met_fault, trial.left_capturing = facts["met_fault"], facts["left_capturing"]
            trial.captures_before, trial.began = facts["captures_before"], facts["began"]

    # After xdist has ended its workers and the fixtures are gone, and before the terminal sums up.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        try:
            report = self._read()
            if self._channel and self._exit_will_tell(report):
                self._in_copy = self._channel.continue_after_exit()
                if not self._in_copy:
                    self._leave_summary_to_copy()
                    return
                report = self._read()
            failed = self._judge(report)
            self._write_output(report)
        except ctxsan.Error as error:
            self._say(f"ctxsan could not judge this run: {error}", "red")
            failed = self._keep_logs = True
        passing = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if failed and session.exitstatus in passing:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        self._results.publish()
        self._session = session

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.write_sep("=", "ctxsan")
        for line, colour in self._lines:
            terminalreporter.line(line, **({colour: True} if colour else {}))

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        if not self._channel or not self._session:
            return
        if self._in_copy:
            sys.stdout.flush()
            sys.stderr.flush()
        self._channel.finish(int(self._session.exitstatus), self._keep_logs)
        if self._in_copy:
            os._exit(0)

    def _read(self) -> Report:
        own = _shim.flush()
        if (own and not os.path.exists(own)) or (self._channel and not os.path.isdir(self._folder)):
            raise ctxsan.Error(f"the logs in {self._folder} were deleted while the tests ran")
        if not os.path.isdir(self._folder) or not os.listdir(self._folder):
            return Report()
        return Report.read(*self._settings.report_flags(), f"--run={self._run}", self._folder)

    def _exit_will_tell(self, report: Report) -> bool:
        """Whether this process holds something that an exit handler may yet end or give back."""
        own = [process for process in report.processes if process.pid == os.getpid()]
        contexts = [context for process in own for context in process.contexts]
        return any(map(_may_leak, contexts)) or bool(_shim.open_captures())

    def _leave_summary_to_copy(self) -> None:
        self._config.option.no_summary = True
        self._config.option.verbose = -2
        plugins = self._config.pluginmanager  # or pytest-cov, say, would print its table in both
        nobody = plugins.subset_hook_caller("pytest_terminal_summary", plugins.get_plugins())
        vars(self._config.hook)["pytest_terminal_summary"] = nobody

    def _write_output(self, report: Report) -> None:
        if not self._settings.output or not report.processes:
            return
        flags = self._settings.flags("checks", "suppressions", "baseline", "output")
        answer = _command.ask("report", *flags, f"--run={self._run}", self._folder)
        if answer.status == _command.BAD_INPUT:
            raise ctxsan.Error(answer.complaint)
        self._say(f"Wrote {self._settings.output}")

    def _say(self, line: str, colour: str = "") -> None:
        self._lines.append((line, colour))

    def _judge(self, report: Report) -> bool:
        """Amends the results and words the summary. Returns whether the run must fail."""
        judgement = blame.judge(report, self._trials, self._settings, self._started)
        failing = [charge for charge in judgement.charges if charge.fails]
        self._fail_culprits(failing)
        by_heading: dict[str, list[blame.Charge]] = {}
        for charge in judgement.charges:
            self._mark_victims(charge)
            if charge.victims or not charge.excused:
                by_heading.setdefault(wording.heading(charge), []).append(charge)
        verbose = self._config.getoption("verbose", 0) > 0
        for heading, charges in by_heading.items():
            self._say(heading, "red" if any(charge.fails for charge in charges) else "yellow")
            self._lines += [(line, "") for line in wording.details(charges, verbose)]
        self._add_notes(judgement)
        unmet = self._fail_unmet(judgement)
        if not report.complete:
            self._say("Not all of this run was seen:", "red")
            self._lines += [(f"  {caveat}", "") for caveat in report.caveats]
        if self._lines:
            self._keep_logs = bool(report.processes)
            words = ["ctxsan", "report", "--run", self._run, self._folder]
            self._lines += [(f"The whole report: {shlex.join(words)}", "")] * self._keep_logs
        elif not self._config.option.collectonly:
            self._say_all_clear(report)
        return bool(failing or unmet or not (report.complete or self._settings.allow_incomplete))

    def _say_all_clear(self, report: Report) -> None:
        if not report.processes:
            self._say("No test called CUDA, so nothing was checked.", "yellow")
            return
        excused = sum(each.severity != "note" for each in report.excused)
        besides = f", besides {excused} expected, suppressed or in the baseline" if excused else ""
        self._say(f"No errors or warnings{besides}.")

    def _report_for(self, charge: blame.Charge, owner: blame.Owner) -> pytest.TestReport:
        reports = self._reports[owner.trial]
        told = [r for r in reports if key_of(charge) in getattr(r, "ctxsan", {}).get("told", ())]
        in_phase = [report for report in reversed(reports) if report.when == owner.phase]
        return (told or in_phase or [r for r in reports if r.failed] or reports)[0]

    def _add_property(self, trial: blame.Trial, name: str, value: str) -> None:
        for report in self._reports[trial]:
            if (name, value) not in report.user_properties:
                report.user_properties = [*report.user_properties, (name, value)]

    def _fail_culprits(self, charges: list[blame.Charge]) -> None:
        stories: dict[int, tuple[pytest.TestReport, list[str]]] = {}
        for charge in charges:
            if charge.culprit:
                report = self._report_for(charge, charge.culprit)
                stories.setdefault(id(report), (report, []))[1].append(wording.story(charge))
                self._add_property(charge.culprit.trial, "ctxsan_blamed", charge.check)
            for owner in charge.suspects:
                self._add_property(owner.trial, "ctxsan_suspected", charge.check)
        for report, texts in stories.values():
            by_itself = report.failed and not getattr(report, "ctxsan", {}).get("told")
            self._results.fail(report, "\n\n".join(texts), keep_own_text=by_itself)
        unowned = [wording.story(charge) for charge in charges if not charge.culprit]
        if unowned:
            self._results.add_failure("no_test_to_blame", "\n\n".join(unowned))

    def _mark_victims(self, charge: blame.Charge) -> None:
        for trials, certain in ((charge.victims, True), (charge.possible_victims, False)):
            for trial in trials:
                name = "ctxsan_victim_of" if certain else "ctxsan_possible_victim_of"
                self._add_property(trial, name, wording.who(charge))
                for report in self._reports[trial]:
                    if not report.failed:
                        continue
                    self._results.fail(report, wording.victim_line(charge, certain), True)
                    if certain and not self._settings.show_victims:
                        self._results.move(report, "victims")

    def _add_notes(self, judgement: blame.Judgement) -> None:
        for trial, finding in judgement.notes:
            for report in self._reports[trial]:
                if report.failed:
                    report.sections = [*report.sections, ("ctxsan", str(finding))]
        tests = len({trial for trial, _ in judgement.notes})
        if tests:
            failed = wording.count(tests, "failed test")
            self._say(f"A CUDA call failed in {failed}; a note under each says which.", "yellow")

    def _fail_unmet(self, judgement: blame.Judgement) -> bool:
        missing: dict[blame.Trial, list[str]] = {}
        for trial, check in judgement.unmet:
            missing.setdefault(trial, []).append(check)
        failed = False
        for trial, checks in missing.items():
            for report in self._reports[trial]:
                if report.when == "call" and report.passed:
                    text = f"ctxsan: expected {' and '.join(checks)}, which was not found"
                    self._results.fail(report, text, keep_own_text=False)
                    self._say(f"{trial.nodeid}: {text.removeprefix('ctxsan: ')}", "red")
                    failed = True
        return failed
