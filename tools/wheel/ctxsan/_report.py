"""The JSON report as typed objects. Each keeps its whole JSON in `raw`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ctxsan import _command

Json = Mapping[str, Any]
Severity = Literal["note", "warning", "error"]


@dataclass(frozen=True)
class Frame:
    """A line of source, or as much of one as is known."""

    function: str | None
    file: str | None
    line: int | None
    module: str | None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else self.module
        return f"{self.function or '??'} ({place})" if place else self.function or "??"


@dataclass(frozen=True)
class Event:
    """One call in a finding's story. `site` is your own line; `labels` are outermost first."""

    role: str
    call: str
    thread: int
    thread_name: str
    site: Frame | None
    labels: tuple[str, ...]
    stack: tuple[Frame, ...] = field(repr=False)
    raw: Json = field(repr=False, compare=False)

    @property
    def label(self) -> str | None:
        return self.labels[-1] if self.labels else None


@dataclass(frozen=True)
class Finding:
    """A fault. `cause` is the event to blame, and str() gives the whole story."""

    check: str
    severity: Severity
    message: str
    label: str | None
    count: int
    help: str = field(repr=False)
    fingerprint: str | None = field(repr=False)
    cause: Event | None = field(repr=False)
    events: tuple[Event, ...] = field(repr=False)
    raw: Json = field(repr=False, compare=False)

    @property
    def headline(self) -> str:
        return str(self).partition("\n")[0]

    def __str__(self) -> str:
        return str(self.raw["text"]).rstrip()


@dataclass(frozen=True)
class Context:
    """A CUDA context. `id` is its number in reports; `label` held when it was opened."""

    id: int
    kind: Literal["created", "primary", "green"]
    device: int | None
    handle: int | None
    alive: bool
    label: str | None
    opened_at: Frame | None
    raw: Json = field(repr=False, compare=False)


@dataclass(frozen=True)
class Process:
    pid: int
    started: float  # as time.time() gives it
    ending: str
    contexts: tuple[Context, ...]
    waiting: bool  # in a blocking CUDA call, when last seen


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()
    excused: tuple[Finding, ...] = ()  # suppressed, ignored or in the baseline
    processes: tuple[Process, ...] = ()
    complete: bool = True
    caveats: tuple[str, ...] = ()

    def process_of(self, finding: Finding) -> Process:
        return self.processes[int(finding.raw["processes"][0])]

    @staticmethod
    def read(*arguments: str, openings: bool = False) -> Report:
        """What `ctxsan report` says, given these logs and flags. No finding spans two labels."""
        flags = ["--format=json", "--by-label", "--fail-on=never"]
        flags += [] if openings else ["--findings-only"]
        answer = _command.ask("report", *flags, *arguments)
        if answer.status == _command.NOT_ALL_SEEN and not answer.out:
            return Report()
        try:
            raw = json.loads(answer.out)
        except ValueError:
            why = answer.complaint or f"`ctxsan report` ended with status {answer.status}"
            raise _command.Error(why) from None
        known = [each for each in raw["findings"] if not each.get("new", True)]
        return Report(
            findings=tuple(_finding(each) for each in raw["findings"] if each.get("new", True)),
            excused=tuple(map(_finding, known + raw["suppressed"])),
            processes=tuple(_process(raw, each) for each in raw["processes"]),
            complete=not (answer.status and (raw["processes"] or raw["coverage"]["unlogged"])),
            caveats=(*(each["message"] for each in raw["caveats"]), *answer.complaint.splitlines()),
        )


def _frame(raw: Json) -> Frame:
    return Frame(raw["function"], raw["file"], raw["line"], raw["module"])


def _event(raw: Json) -> Event:
    return Event(
        role=raw["role"],
        call=raw["call"] or "",
        thread=raw["thread"],
        thread_name=raw["thread_name"],
        site=_frame(raw["site"]) if raw["site"] else None,
        labels=tuple(raw.get("labels") or filter(None, [raw["label"]])),
        stack=tuple(map(_frame, raw["stack"] or ())),
        raw=raw,
    )


def _finding(raw: Json) -> Finding:
    events = tuple(map(_event, raw["events"]))
    return Finding(
        check=raw["check"],
        severity=raw["severity"],
        message=raw["message"],
        label=raw["label"],
        count=raw["count"],
        help=raw["help"],
        fingerprint=raw["fingerprint"],
        cause=None if raw["cause"] is None else events[raw["cause"]],
        events=events,
        raw=raw,
    )


def _context(raw: Json) -> Context:
    return Context(
        id=raw["id"],
        kind=raw["kind"],
        device=raw["device"],
        handle=int(raw["handle"], 16) if raw["handle"] else None,
        alive=raw["ended"] is None,
        label=raw.get("label"),
        opened_at=_frame(raw["opened_at"]) if raw["opened_at"] else None,
        raw=raw,
    )


def _process(report: Json, raw: Json) -> Process:
    threads = (raw.get("published") or {}).get("threads") or ()
    return Process(
        pid=raw["pid"],
        started=report["start_sec"] + (report["start_nsec"] + raw["start"]) / 1e9,
        ending=raw["ending"],
        contexts=tuple(map(_context, raw["contexts"])),
        waiting=any(thread.get("wait") for thread in threads),
    )
