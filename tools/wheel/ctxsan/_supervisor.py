"""The process that the user started. It waits as the parent of a pytest that runs under the shim.

An exec would do for the preload. But a use of a dead context often crashes the process, and then
someone must still tell the story. And whether a context has leaked is known only once the process
has exited, which its parent sees. Over a socket:

    pytest      its Terms, as a line of JSON
    pytest      DEFERRED, if a copy of it will give the verdict after its exit
    supervisor  EXITED
    pytest      KEEP_LOGS or DROP_LOGS, then the exit status

pytest is not imported here: this may run before the interpreter can find it.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import resource
import select
import shutil
import signal
import socket
import sys
import warnings
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from _ctxsan_start import PASSED_ON, Child
from ctxsan import _command, _shim
from ctxsan._report import Report

_DEFERRED, _EXITED, _KEEP_LOGS, _DROP_LOGS = b"D", b"E", b"K", b"R"
_TESTS_FAILED = 1
_EXIT_PATIENCE_SECONDS = 30
_LONGEST_MESSAGE = 1 << 18


class Terms(NamedTuple):
    """How to judge the run, should pytest die."""

    folder: str
    run: str
    report_flags: Sequence[str] = ()
    failing: Sequence[str] = ("warning", "error")


class Channel:
    """pytest's end of the socket."""

    def __init__(self, descriptor: int, terms: Terms) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)
        self._send(json.dumps(terms).encode() + b"\n")

    def continue_after_exit(self) -> bool:
        """Forks. Returns False at once in this process, and True in the copy once this has gone."""
        self._send(_DEFERRED)
        sys.stdout.flush()
        sys.stderr.flush()
        collecting = gc.isenabled()
        gc.disable()  # the copy must run no finaliser: CUDA does not survive a fork
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            in_copy = not os.fork()
        if in_copy:
            waiting = select.poll()
            waiting.register(self._socket, select.POLLIN)
            if waiting.poll(1000 * _EXIT_PATIENCE_SECONDS):
                self._socket.recv(1)
        else:
            self._socket.close()
            if collecting:
                gc.enable()
        return in_copy

    def finish(self, status: int, keep_logs: bool) -> None:
        self._send((_KEEP_LOGS if keep_logs else _DROP_LOGS) + bytes([status & 0xFF]))
        self._socket.close()

    def _send(self, message: bytes) -> None:
        with contextlib.suppress(OSError):  # a test may have closed every descriptor
            self._socket.sendall(message, socket.MSG_NOSIGNAL)


def _wait_for(child: Child) -> int:
    """Returns its exit status, or minus the signal that killed it."""
    while True:
        # With a limit, since a thread that some plug-in has started may take the SIGCHLD.
        arrived = signal.sigtimedwait({*PASSED_ON, signal.SIGCHLD}, 0.2)
        # The terminal, which has no pid, has told the child too.
        if arrived and arrived.si_signo in PASSED_ON and arrived.si_pid:
            os.kill(child.pid, arrived.si_signo)
        ended, status = os.waitpid(child.pid, os.WNOHANG)
        if ended:
            for number in PASSED_ON:  # nobody is left to pass them to
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, child.mask)
            return os.waitstatus_to_exitcode(status)


def _listen(descriptor: int) -> tuple[Terms | None, bytes]:
    """Once pytest has gone. The bytes say what to do with the logs, and the exit status."""
    line = words = b""
    with socket.socket(fileno=descriptor) as channel, contextlib.suppress(OSError):
        line, _, words = channel.recv(_LONGEST_MESSAGE, socket.MSG_DONTWAIT).partition(b"\n")
        if words == _DEFERRED:
            channel.send(_EXITED, socket.MSG_NOSIGNAL)
            words += channel.recv(2, socket.MSG_WAITALL)
    return Terms(*json.loads(line)) if line else None, words.removeprefix(_DEFERRED)


def _tell_story(terms: Terms, status: int) -> tuple[bool, int]:
    """For a pytest that died. Returns whether there was anything to tell, and the exit status."""
    # It had no chance to clean up.
    no_leaks = "--checks=context-leak=off,primary-leak=off"
    flags = [*terms.report_flags, no_leaks, f"--run={terms.run}", terms.folder]
    try:
        report = Report.read(*flags)
    except _command.Error:  # there are no logs
        return False, status
    found = [each for each in report.findings if not each.raw.get("routine")]
    if not found and not any(process.waiting for process in report.processes):
        return False, status
    answer = _command.ask("report", "--fail-on=note", *flags)
    how = f"was killed by {signal.Signals(-status).name}" if status < 0 else "ended"
    print(f"\nctxsan: pytest {how} before its summary. Found until then:\n", file=sys.stderr)
    print(f"{answer.out}Logs: {terms.folder}", file=sys.stderr)
    failed = any(each.severity in terms.failing for each in found)
    return True, status or (_TESTS_FAILED if failed else 0)


def supervise(child: Child, scratch: str) -> NoReturn:
    """Ends as the child does. `scratch` is removed, unless it holds logs that someone may want."""
    keep_logs = False
    try:
        status = _wait_for(child)
        terms, words = _listen(child.channel)
        terms = terms or Terms(child.environment["CTXSAN_DIR"], child.environment["CTXSAN_RUN"])
        if words:
            keep_logs, status = words.startswith(_KEEP_LOGS), status or words[1]
        elif not _shim.active():  # else `ctxsan run` tells it
            keep_logs, status = _tell_story(terms, status)
        keep_logs &= terms.folder == scratch
    finally:
        if not keep_logs:
            shutil.rmtree(scratch, ignore_errors=True)
    _end_like(status)


def _end_like(status: int) -> NoReturn:
    """Without exit handlers: those of a wrapper such as `coverage run` have run in the child."""
    sys.stderr.flush()
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status if status >= 0 else 128 - status)
