"""Tells ctxsan what a program is doing, and asks what it has found.

    with ctxsan.label("warm-up"):
        model(batch)
    for finding in ctxsan.findings():
        print(finding)

Labels do nothing unless the program runs under ctxsan: `python -m ctxsan run -- python app.py`.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from ctxsan import _command, _shim
from ctxsan._command import Error
from ctxsan._report import Context, Event, Finding, Frame, Report
from ctxsan._scope import Scope

__all__ = [
    "Context",
    "Error",
    "Event",
    "Finding",
    "Frame",
    "NotActiveError",
    "active",
    "contexts",
    "findings",
    "get_include",
    "ignore",
    "label",
]


class NotActiveError(Error):
    """The process does not run under ctxsan, so there is nothing to ask."""


def active() -> bool:
    """Whether ctxsan is watching this process."""
    return _shim.active()


def label(text: str, *, thread: bool = False) -> Scope:
    """Names what the process, or only this thread, does in a block or a decorated function."""
    if not isinstance(text, str):
        raise TypeError(f"a label is a str, not {type(text).__name__}")
    return Scope(lambda: _shim.push_label(text, thread), lambda: _shim.pop_label(thread))


def ignore(check: str = "*", *more: str) -> Scope:
    """Suppresses the faults that this thread makes on purpose: of these checks, or else of all."""
    names = ",".join([check, *more])

    def push() -> None:
        if not _shim.push_ignored(names):
            _shim.pop_ignored()
            raise ValueError(f"unknown check in {names!r}; `ctxsan explain` lists the checks")

    return Scope(push, _shim.pop_ignored)


def findings(*, notes: bool = False) -> list[Finding]:
    """This process's errors and warnings so far, gravest first. Leaks are known only at exit."""
    found = [each for each in _own_report().findings if not each.raw.get("routine")]
    return [each for each in found if notes or each.severity != "note"]


def contexts(*, ended: bool = False) -> list[Context]:
    """The contexts that this process has open, oldest first; with `ended`, the others too."""
    processes = _own_report(openings=True).processes
    found = [each for process in processes for each in process.contexts]
    return [each for each in found if ended or each.alive]


def get_include() -> str:
    """The folder that holds ctxsan.h."""
    return str(_command.PACKAGE / "include")


def _own_report(openings: bool = False) -> Report:
    if not active():
        why = (
            "libctxsan.so was loaded after this process started, so it can see nothing"
            if _shim.is_loaded()
            else "ctxsan is not watching this process"
        )
        raise NotActiveError(
            f"{why}. Start it with `python -m ctxsan run -- python ...` or `pytest --ctxsan`; "
            "for notebooks, `python -m ctxsan install-kernel` adds a kernel"
        )
    log = _shim.flush()
    if not log and _shim.finding_count():
        raise Error("ctxsan has found something, but could write no log; check CTXSAN_DIR")
    return Report.read(log, openings=openings) if log else Report()
