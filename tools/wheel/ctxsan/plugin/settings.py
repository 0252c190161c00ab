"""The plug-in's flags and ini options. A flag outranks its option, and both a CTXSAN_ variable."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path

import pytest

LEVELS = ("note", "warning", "error", "never")

_VALUES = {
    "fail_on": ("LEVEL", "fail from this severity up: note, warning (default), error, never"),
    "checks": ("LIST", "name=off|note|warning|error, comma-separated"),
    "suppressions": ("FILE", "file of check:pattern lines"),
    "baseline": ("FILE", "fail only on findings that this JSON report lacks"),
    "output": ("FILE", "also write the report to FILE: .json (a baseline), .html, .sarif or text"),
    "dir": ("FOLDER", "keep the logs here (default: a temporary folder)"),
}
_SWITCHES = {
    "no_sync": "do not wait for the GPU after each test",
    "show_victims": "show victims as ordinary failures, with their tracebacks",
    "allow_incomplete": "pass even if records were lost",
}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("ctxsan", "CUDA context checking (ctxsan)")
    group.addoption("--ctxsan", action="store_true", help="fail the tests that cause CUDA faults")
    for name, (metavar, meaning) in _VALUES.items():
        group.addoption(f"--ctxsan-{name.replace('_', '-')}", metavar=metavar, help=meaning)
        parser.addini(f"ctxsan_{name}", meaning)
    for name, meaning in _SWITCHES.items():
        group.addoption(f"--ctxsan-{name.replace('_', '-')}", action="store_true", help=meaning)
        parser.addini(f"ctxsan_{name}", meaning, type="bool", default=False)


@dataclass(frozen=True)
class Settings:
    """A value that was not given is empty. Paths are absolute."""

    fail_on: str
    checks: str
    suppressions: str
    baseline: str
    output: str
    dir: str
    no_sync: bool
    show_victims: bool
    allow_incomplete: bool

    @staticmethod
    def of(config: pytest.Config, flags: argparse.Namespace) -> Settings:
        def value(name: str) -> str:
            flag = getattr(flags, f"ctxsan_{name}")
            text = str(config.getini(f"ctxsan_{name}") if flag is None else flag)
            if not text or _VALUES[name][0] not in ("FILE", "FOLDER"):
                return text
            in_file = flag is None and config.inipath
            folder = in_file.parent if in_file else config.invocation_params.dir
            return str(folder / Path(text).expanduser())

        def switch(name: str) -> bool:
            try:
                return bool(getattr(flags, f"ctxsan_{name}") or config.getini(f"ctxsan_{name}"))
            except (TypeError, ValueError) as error:
                raise pytest.UsageError(f"ctxsan_{name}: {error}") from None

        fail_on = value("fail_on").lower() or "warning"
        if fail_on not in LEVELS:
            choices = ", ".join(LEVELS)
            raise pytest.UsageError(f"ctxsan_fail_on is {fail_on!r}; choose from {choices}")
        return Settings(
            fail_on=fail_on,
            checks=",".join(value("checks").replace(",", " ").split()),
            suppressions=value("suppressions"),
            baseline=value("baseline"),
            output=value("output"),
            dir=value("dir"),
            no_sync=switch("no_sync"),
            show_victims=switch("show_victims"),
            allow_incomplete=switch("allow_incomplete"),
        )

    def flags(self, *names: str) -> list[str]:
        """Those of these that were given, as the command takes them."""
        return [f"--{name}={getattr(self, name)}" for name in names if getattr(self, name)]

    def report_flags(self) -> list[str]:
        return self.flags("checks", "suppressions", "baseline")

    def fails(self, severity: str) -> bool:
        return LEVELS.index(severity) >= LEVELS.index(self.fail_on)
