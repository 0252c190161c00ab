"""Starts pytest again under the shim, and stays behind as its parent.

An exec would do for the preload. But a use of a dead context often crashes the process, and then
someone must still tell the story. And whether a context has leaked is known only once the process
has exited, which its parent sees. Over a socket:

    pytest      DEFERRED, if a copy of it will give the verdict after its exit
    supervisor  EXITED
    pytest      KEEP_LOGS or DROP_LOGS, then the exit status
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import gc
import os
import resource
import select
import shutil
import signal
import socket
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import NoReturn

import pytest

from ctxsan import _command, _shim
from ctxsan._report import Report
from ctxsan.plugin.settings import Settings

_CHANNEL_VARIABLE = "CTXSAN_INTERNAL_PYTEST_CHANNEL"
_DEFERRED, _EXITED, _KEEP_LOGS, _DROP_LOGS = b"D", b"E", b"K", b"R"
_EXIT_PATIENCE_SECONDS = 30
_PR_SET_PDEATHSIG = 1
_PASSED_ON = {
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGALRM,
    signal.SIGUSR1,
    signal.SIGUSR2,
}


class Channel:
    """pytest's end of the socket."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)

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
            self._socket.send(message, socket.MSG_NOSIGNAL)


CHANNEL = pytest.StashKey[Channel]()


def arrange(config: pytest.Config, flags: argparse.Namespace) -> None:
    """Returns only in a process that should run the tests."""
    descriptor = os.environ.pop(_CHANNEL_VARIABLE, None)
    if descriptor:
        config.stash[CHANNEL] = Channel(int(descriptor))
    elif _is_command_line(config) and flags.ctxsan and not flags.help and not flags.version:
        _supervise(Settings.of(config, flags))


def require_shim() -> None:
    if not _shim.active():
        raise pytest.UsageError(
            "--ctxsan: ctxsan must be in the process from its start, and this pytest could not be "
            "started again, as when a program calls pytest.main(). Run that program with "
            "`python -m ctxsan run -- python PROGRAM`, or use `python -m pytest --ctxsan`."
        )


def _is_command_line(config: pytest.Config) -> bool:
    """Whether to run this process's command again is to run this pytest, and nothing more."""
    spec = getattr(sys.modules["__main__"], "__spec__", None)
    is_pytest = spec.name == "pytest.__main__" if spec else _script_is_pytest()
    parameters = config.invocation_params
    return is_pytest and list(parameters.args) == sys.argv[1:] and not parameters.plugins


def _script_is_pytest() -> bool:
    return Path(sys.argv[0]).name.removesuffix("-3") in ("pytest", "py.test")


def _own_command() -> list[str]:
    words = Path("/proc/self/cmdline").read_bytes().split(b"\0")[:-1]
    original: list[str] = getattr(sys, "orig_argv", None) or list(map(os.fsdecode, words))
    return [sys.executable, *original[1:]]


def _environment(settings: Settings, scratch: str) -> dict[str, str]:
    environment = dict(os.environ)

    def prepend(name: str, item: str) -> None:
        environment[name] = ":".join(filter(None, [item, environment.get(name)]))

    if not _shim.active():  # else the run is that of whoever put the shim here
        shim = _command.SHIM
        if set(shim) & set(" :$"):  # which LD_PRELOAD cannot hold
            shim = f"{scratch}/libctxsan.so"
            os.symlink(_command.SHIM, shim)
        prepend("LD_PRELOAD", shim)
        prepend("ASAN_OPTIONS", "verify_asan_link_order=0")
        folder = settings.dir or environment.get("CTXSAN_DIR") or scratch
        name = time.strftime("pytest-%Y%m%d-%H%M%S-") + os.urandom(4).hex()
        environment["CTXSAN_DIR"] = os.path.abspath(folder)
        environment["CTXSAN_RUN"] = environment.get("CTXSAN_RUN") or name
    # Stories come with their tests, and a test may want its child's stderr empty.
    environment.setdefault("CTXSAN_VERBOSITY", "quiet")
    if settings.suppressions:
        environment["CTXSAN_SUPPRESSIONS"] = settings.suppressions
    if settings.checks:
        both = [environment.get("CTXSAN_CHECKS"), settings.checks]
        environment["CTXSAN_CHECKS"] = ",".join(filter(None, both))
    return environment


def _check_settings(settings: Settings, folder: str) -> None:
    """`ctxsan run` refuses a bad setting or file, so let it run a program that does nothing."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise pytest.UsageError(f"ctxsan: cannot make {folder}: {error.strerror}") from None
    program = [_command.COMMAND, "--version"]
    answer = _command.ask("run", f"--dir={folder}", *settings.report_flags(), "--", *program)
    if answer.status == _command.BAD_INPUT:
        raise pytest.UsageError(answer.complaint)
    if settings.output and not os.access(os.path.dirname(settings.output), os.W_OK):
        raise pytest.UsageError(f"ctxsan: cannot write {settings.output}")


def _run(command: list[str], environment: dict[str, str]) -> int:
    """Returns the command's exit status, or minus the signal that killed it."""
    awaited = {*_PASSED_ON, signal.SIGCHLD}
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    child = os.fork()
    if not child:
        try:
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
            _command.restore_signals()
            signal.signal(signal.SIGCHLD, on_child)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            os.execve(command[0], command, environment)
        except OSError as error:
            print(f"ctxsan: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        finally:
            os._exit(pytest.ExitCode.INTERNAL_ERROR)
    while True:
        # With a limit, since a thread that some plug-in has started may take the SIGCHLD.
        arrived = signal.sigtimedwait(awaited, 0.2)
        # The terminal, which has no pid, has told the child too.
        if arrived and arrived.si_signo in _PASSED_ON and arrived.si_pid:
            os.kill(child, arrived.si_signo)
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            for number in _PASSED_ON:  # nobody is left to pass them to
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            return os.waitstatus_to_exitcode(status)


def _last_words(channel: socket.socket) -> bytes:
    """Whether to keep the logs, and the exit status; or nothing if pytest gave no verdict."""
    try:
        words = channel.recv(3, socket.MSG_DONTWAIT)
        if words == _DEFERRED:
            channel.send(_EXITED, socket.MSG_NOSIGNAL)
            words += channel.recv(2, socket.MSG_WAITALL)
    except OSError:
        return b""
    return words.removeprefix(_DEFERRED)


def _tell_story(settings: Settings, environment: dict[str, str], status: int) -> tuple[bool, int]:
    """For a pytest that died. Returns whether there was anything to tell, and the exit status."""
    folder, run = environment["CTXSAN_DIR"], environment["CTXSAN_RUN"]
    # It had no chance to clean up.
    no_leaks = "--checks=context-leak=off,primary-leak=off"
    flags = [*settings.report_flags(), no_leaks, f"--run={run}", folder]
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
    print(f"{answer.out}Logs: {folder}", file=sys.stderr)
    failed = any(settings.fails(each.severity) for each in found)
    return True, status or (pytest.ExitCode.TESTS_FAILED if failed else 0)


def _supervise(settings: Settings) -> NoReturn:
    scratch = tempfile.mkdtemp(prefix="ctxsan-pytest-")
    keep_logs = False
    try:
        environment = _environment(settings, scratch)
        _check_settings(settings, environment["CTXSAN_DIR"])
        ours, theirs = socket.socketpair()
        theirs.set_inheritable(True)
        status = _run(_own_command(), {**environment, _CHANNEL_VARIABLE: str(theirs.fileno())})
        theirs.close()
        words = _last_words(ours)
        if words:
            keep_logs, status = words.startswith(_KEEP_LOGS), status or words[1]
        elif not _shim.active():  # else `ctxsan run` tells it
            keep_logs, status = _tell_story(settings, environment, status)
        keep_logs &= environment["CTXSAN_DIR"] == scratch
    except _command.Error as error:
        raise pytest.UsageError(f"ctxsan: {error}") from None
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
