"""Starts pytest's command again, under the shim, as a child of this process.

0-ctxsan.pth comes here when `--ctxsan` is on the command line, while the interpreter starts. That
saves importing pytest twice. The tests wait for whatever runs before the fork. So that file's name
sorts before other packages' .pth files, and this one lies outside the package and does without
`socket`, `signal`, `tempfile` and `typing`.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import sys
import time
from importlib.machinery import PathFinder

# "DESCRIPTOR", or "DESCRIPTOR early" if pytest's options are yet to be read.
CHANNEL_VARIABLE = "CTXSAN_INTERNAL_PYTEST_CHANNEL"
SCRATCH_PREFIX = "ctxsan-pytest-"
PASSED_ON: set[int] = {
    _signal.SIGHUP,
    _signal.SIGINT,
    _signal.SIGQUIT,
    _signal.SIGTERM,
    _signal.SIGALRM,
    _signal.SIGUSR1,
    _signal.SIGUSR2,
}

_PACKAGE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "ctxsan")
_INTERNAL_ERROR = 3  # pytest's status for one
_PR_SET_PDEATHSIG = 1
_process = ctypes.CDLL(None)


def variables() -> dict[str, str]:
    """Those that a user may set for the shim."""
    ours = filter(lambda name: name.startswith("CTXSAN_"), os.environ)
    return {name: os.environ[name] for name in ours if not name.startswith("CTXSAN_INTERNAL_")}


VARIABLES_AT_START = variables()


def script_is_pytest() -> bool:
    return os.path.basename(sys.argv[0]).removesuffix("-3") in ("pytest", "py.test")


def own_command() -> list[str]:
    with open("/proc/self/cmdline", "rb") as file:
        words = file.read().split(b"\0")[:-1]
    original: list[str] = getattr(sys, "orig_argv", None) or list(map(os.fsdecode, words))
    return [sys.executable, *original[1:]]


def new_run(scratch: str) -> dict[str, str]:
    """This process's environment, with the shim preloaded and a run of its own."""
    environment = dict(os.environ)
    shim = installed = f"{_PACKAGE}/lib/libctxsan.so"
    if set(shim) & set(" :$"):  # which LD_PRELOAD cannot hold
        shim = f"{scratch}/libctxsan.so"
        os.symlink(installed, shim)
    for name, item in ("LD_PRELOAD", shim), ("ASAN_OPTIONS", "verify_asan_link_order=0"):
        environment[name] = ":".join(filter(None, [item, environment.get(name)]))
    run = time.strftime("pytest-%Y%m%d-%H%M%S-") + os.urandom(4).hex()
    environment["CTXSAN_DIR"] = os.path.abspath(environment.get("CTXSAN_DIR") or scratch)
    environment["CTXSAN_RUN"] = environment.get("CTXSAN_RUN") or run
    return environment


class Child:
    """From its start, the signals that are to be passed on to it are blocked in this process."""

    def __init__(self, environment: dict[str, str], early: bool = False) -> None:
        command = own_command()
        self.environment = environment
        self.channel, theirs = (end.detach() for end in _socket.socketpair())
        on_child = _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        self.mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, {*PASSED_ON, _signal.SIGCHLD})
        self.pid = os.fork()
        if self.pid:
            os.close(theirs)
            return
        try:
            _process.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(_signal.SIGKILL))
            _signal.signal(_signal.SIGCHLD, on_child)
            _signal.pthread_sigmask(_signal.SIG_SETMASK, self.mask)
            os.set_inheritable(theirs, True)
            environment[CHANNEL_VARIABLE] = f"{theirs} early" if early else str(theirs)
            # Stories come with their tests, and a test may want its child's stderr empty.
            environment.setdefault("CTXSAN_VERBOSITY", "quiet")
            environment.setdefault("CTXSAN_LABEL", "")  # so that the recorder need not add it
            os.execve(command[0], command, environment)
        except OSError as error:
            print(f"ctxsan: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        finally:
            os._exit(_INTERNAL_ERROR)


def _will_run_pytest() -> bool:
    if sys.argv[0] == "-m":  # which stands for the module until that is found
        return own_command()[-len(sys.argv)].removeprefix("-m") == "pytest"
    if not script_is_pytest():
        return False
    with open(sys.argv[0], "rb") as script:  # a wrapper may have the same name
        return b"console_main" in script.read(4096)


def _package_is_ours() -> bool:
    """Another release may lie earlier on the path."""
    found = PathFinder.find_spec("ctxsan")
    return bool(found and found.origin == f"{_PACKAGE}/__init__.py")


def before_pytest() -> None:
    """Returns unless it has started the child. The plug-in sees to every case that it leaves."""
    # A variable may mean something else beside pytest's options, and those cannot be read yet.
    if VARIABLES_AT_START or hasattr(_process, "ctxsan_active"):
        return
    folder = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), "/tmp")
    try:
        if not _will_run_pytest() or not _package_is_ours():
            return
        scratch = os.path.abspath(f"{folder}/{SCRATCH_PREFIX}{os.urandom(6).hex()}")
        os.mkdir(scratch, 0o700)
    except OSError:
        return
    child = Child(new_run(scratch), early=True)
    try:
        from ctxsan import _supervisor

        _supervisor.supervise(child, scratch)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:  # or this interpreter would go on, and run the tests too
        os._exit(_INTERNAL_ERROR)
