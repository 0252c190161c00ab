"""Starts pytest's command again, under the shim, as a child of this process.

ctxsan.pth comes here when `--ctxsan` is on the command line, while the interpreter starts. That
saves importing pytest twice. The tests wait for whatever is imported before the fork, so this file
lies outside the package and does without `socket`, `signal`, `tempfile` and `typing`.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import _socket
import ctypes
import os
import sys
import time

# "DESCRIPTOR", and if pytest's options are yet to be read, whether the user has set any variable.
CHANNEL_VARIABLE = "CTXSAN_INTERNAL_PYTEST_CHANNEL"
WITH_VARIABLES, WITHOUT_VARIABLES = "with-variables", "without-variables"
SCRATCH_PREFIX = "ctxsan-pytest-"
INTERNAL_ERROR = 3  # pytest's status for one

_SHIM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "ctxsan/lib/libctxsan.so")
_PR_SET_PDEATHSIG, _SIGKILL = 1, 9
_process = ctypes.CDLL(None)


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
    shim = _SHIM
    if set(shim) & set(" :$"):  # which LD_PRELOAD cannot hold
        shim = f"{scratch}/libctxsan.so"
        os.symlink(_SHIM, shim)
    for name, item in ("LD_PRELOAD", shim), ("ASAN_OPTIONS", "verify_asan_link_order=0"):
        environment[name] = ":".join(filter(None, [item, environment.get(name)]))
    run = time.strftime("pytest-%Y%m%d-%H%M%S-") + os.urandom(4).hex()
    environment["CTXSAN_DIR"] = os.path.abspath(environment.get("CTXSAN_DIR") or scratch)
    environment["CTXSAN_RUN"] = environment.get("CTXSAN_RUN") or run
    return environment


def spawn(environment: dict[str, str], early: str = "") -> tuple[int, int]:
    """Returns the child's pid, and this end of a socket to it."""
    command = own_command()
    ours, theirs = (end.detach() for end in _socket.socketpair())
    child = os.fork()
    if child:
        os.close(theirs)
        return child, ours
    try:
        _process.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(_SIGKILL))
        os.set_inheritable(theirs, True)
        environment[CHANNEL_VARIABLE] = f"{theirs} {early}"
        # Stories come with their tests, and a test may want its child's stderr empty.
        environment.setdefault("CTXSAN_VERBOSITY", "quiet")
        os.execve(command[0], command, environment)
    except OSError as error:
        print(f"ctxsan: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
    finally:
        os._exit(INTERNAL_ERROR)


def before_pytest() -> None:
    """Returns unless it has started the child. The plug-in sees to every case that it leaves."""
    if CHANNEL_VARIABLE in os.environ or hasattr(_process, "ctxsan_active"):
        return
    folder = os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
    scratch = os.path.join(folder, SCRATCH_PREFIX + os.urandom(6).hex())
    try:
        # Until the module is found, "-m" stands for it in sys.argv.
        module = sys.argv[0] == "-m" and own_command()[-len(sys.argv)].removeprefix("-m")
        if module != "pytest" and not script_is_pytest():
            return
        os.mkdir(scratch, 0o700)
    except OSError:
        return
    environment = new_run(scratch)
    has_variables = any(name.startswith("CTXSAN_") for name in os.environ)
    child, channel = spawn(environment, WITH_VARIABLES if has_variables else WITHOUT_VARIABLES)
    try:
        from ctxsan import _supervisor

        _supervisor.supervise(child, channel, environment, scratch)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:  # or this interpreter would go on, and run the tests too
        os._exit(INTERNAL_ERROR)
