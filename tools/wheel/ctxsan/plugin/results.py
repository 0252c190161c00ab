"""Changes results that pytest has already announced: a culprit is often known only at the end."""

from __future__ import annotations

from typing import Any, NamedTuple

import pytest


class _Crash(NamedTuple):
    """What pytest and junitxml take a failure's one line from."""

    path: str
    lineno: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.lineno}: {self.message}"


class Preface:
    """A failure's text with ours before it."""

    def __init__(self, report: pytest.TestReport, text: str, rest: Any) -> None:
        self._text, self._rest = text, rest
        path, line, _ = report.location
        self.reprcrash = _Crash(path, (line or 0) + 1, text.partition("\n")[0])

    def toterminal(self, out: Any) -> None:
        for line in self._text.splitlines():
            out.line(line, red=line.startswith("ctxsan: "), bold=line.startswith("ctxsan: "))
        if self._rest:
            out.line("")
            getattr(self._rest, "toterminal", lambda out: out.line(str(self._rest)))(out)

    def __str__(self) -> str:
        return f"{self._text}\n\n{self._rest}" if self._rest else self._text


class Results:
    """Keeps the terminal's counts, the cache of last failures and JUnit XML in step."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.all: list[pytest.TestReport] = []
        self._moved: dict[int, tuple[str, pytest.TestReport]] = {}
        plugins = config.pluginmanager
        self._junit: Any = next(
            (each for each in plugins.get_plugins() if type(each).__name__ == "LogXML"), None
        )
        if self._junit:  # it hears of the results once they are final
            name = plugins.get_name(self._junit)
            plugins.unregister(self._junit)
            self._junit.pytest_runtest_logreport = self._junit.pytest_sessionfinish = None
            plugins.register(self._junit, name)

    def fail(self, report: pytest.TestReport, text: str, keep_own_text: bool) -> None:
        if not report.failed:
            self.move(report, "failed" if report.when == "call" else "error")
        preface: Any = Preface(report, text, report.longrepr if keep_own_text else None)
        report.longrepr = preface
        report.outcome = "failed"
        vars(report).pop("wasxfail", None)

    def add_failure(self, name: str, text: str) -> None:
        """For a fault that no test can be blamed for."""
        place = ("ctxsan", None, name)
        for when in ("call", "teardown"):
            self.all.append(pytest.TestReport(f"ctxsan::{name}", place, {}, "passed", None, when))
        self.fail(self.all[-2], text, keep_own_text=False)

    def move(self, report: pytest.TestReport, category: str) -> None:
        self._moved[id(report)] = category, report

    def publish(self) -> None:
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal and self._moved:
            for category, reports in list(terminal.stats.items()):
                reports[:] = [each for each in reports if id(each) not in self._moved]
                if not reports:
                    del terminal.stats[category]
            for category, report in self._moved.values():
                terminal._add_stats(category, [report])
        cache = getattr(self._config, "cache", None)
        if cache and self._moved:
            tests = [report for _, report in self._moved.values() if hasattr(report, "ctxsan")]
            failed = {report.nodeid: True for report in tests}
            cache.set("cache/lastfailed", {**cache.get("cache/lastfailed", {}), **failed})
        if self._junit:
            del self._junit.pytest_runtest_logreport, self._junit.pytest_sessionfinish
            for report in self.all:
                self._junit.pytest_runtest_logreport(report)
                if report.when not in ("setup", "call", "teardown"):  # its worker crashed
                    self._junit.finalize(report)  # which writes the properties
            self._junit.pytest_sessionfinish()
