"""The functions of ctxsan.h. As there, each does nothing when the shim is not loaded."""

from __future__ import annotations

import ctypes
import os
from typing import Any

_process = ctypes.CDLL(None)


def _bind(name: str, result: Any = None, *parameters: Any) -> Any:
    try:
        return ctypes.CFUNCTYPE(result, *parameters)((f"ctxsan_{name}", _process))
    except AttributeError:
        return lambda *arguments: 0


_active = _bind("active", ctypes.c_int)
_label_push = _bind("label_push", None, ctypes.c_char_p)
_label_pop = _bind("label_pop")
_thread_label_push = _bind("thread_label_push", None, ctypes.c_char_p)
_thread_label_pop = _bind("thread_label_pop")
_ignore_push = _bind("ignore_push", ctypes.c_int, ctypes.c_char_p)
_ignore_pop = _bind("ignore_pop")
_finding_count = _bind("finding_count", ctypes.c_ulong)
_faulty_calls = _bind("faulty_calls", ctypes.c_ulong)
_open_captures = _bind("open_captures", ctypes.c_uint)
_synchronize = _bind("synchronize", ctypes.c_int)
_flush = _bind("flush", ctypes.c_char_p)
_print_to = _bind("print_to", None, ctypes.c_int)


def encode(text: str) -> bytes:
    """Any str as UTF-8 with no NUL."""
    return text.replace("\0", "\\x00").encode(errors="backslashreplace")


def active() -> bool:
    return bool(_active())


def is_loaded() -> bool:
    try:
        ctypes.CDLL("libctxsan.so", os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def push_label(text: str, thread: bool = False) -> None:
    (_thread_label_push if thread else _label_push)(encode(text))


def pop_label(thread: bool = False) -> None:
    (_thread_label_pop if thread else _label_pop)()


def push_ignored(checks: str) -> bool:
    """False if a name is unknown. It must be popped all the same."""
    return not _ignore_push(encode(checks))


def pop_ignored() -> None:
    _ignore_pop()


def finding_count() -> int:
    return int(_finding_count())


def faulty_calls() -> int:
    return int(_faulty_calls())


def open_captures() -> int:
    return int(_open_captures())


def synchronize() -> int:
    return int(_synchronize())


def flush() -> str | None:
    """Brings this process's log up to date, and returns its path if there is one."""
    path = _flush()
    return os.fsdecode(path) if path else None


def print_to(descriptor: int) -> None:
    _print_to(descriptor)
