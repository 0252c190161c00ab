"""The command that lies in this package, and how to start it."""

from __future__ import annotations

import os
import signal
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen  # by name, since tests replace subprocess's own
from typing import NamedTuple

PACKAGE = Path(__file__).absolute().parent
COMMAND = str(PACKAGE / "bin/ctxsan")

BAD_INPUT = 2
NOT_ALL_SEEN = 3


class Error(RuntimeError):
    """ctxsan could not answer."""


class Answer(NamedTuple):
    status: int
    out: str
    complaint: str


def ask(*arguments: str) -> Answer:
    try:
        process = Popen([COMMAND, *arguments], stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise Error(f"cannot run {COMMAND}: {error.strerror}") from None
    out, complaint = (text.decode(errors="replace") for text in process.communicate())
    return Answer(process.returncode, out, complaint.strip())


def restore_signals() -> None:
    """Before an exec: Python ignores these two, and the next program would inherit that."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)


def first_environment() -> dict[bytes, bytes]:
    """As this process got it. In the C locale Python adds LC_CTYPE to its own."""
    entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    environment = dict(os.environb)
    if not any(entry.startswith(b"LC_CTYPE=") for entry in entries):
        environment.pop(b"LC_CTYPE", None)
    return environment
