"""Sees that the tests run under a supervisor, in a process whose shim started with their options."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from typing import NoReturn

import pytest

import _ctxsan_start as start
from ctxsan import _command, _shim, _supervisor
from ctxsan.plugin.settings import LEVELS, Settings

CHANNEL = pytest.StashKey[_supervisor.Channel]()


def arrange(config: pytest.Config, flags: argparse.Namespace) -> None:
    """Returns only in a process that should run the tests."""
    descriptor, _, early = os.environ.pop(start.CHANNEL_VARIABLE, "").partition(" ")
    wanted = flags.ctxsan and not flags.help and not flags.version
    if not wanted or not (descriptor or _is_command_line(config)):
        return
    settings = Settings.of(config, flags)
    if not descriptor:
        _become_supervisor(settings)
    changed = start.variables() != start.VARIABLES_AT_START  # by a plug-in, say
    if early and (changed or settings.report_flags() or settings.dir or settings.output):
        environment = _apply(settings, os.environ, own_run=True)
        if changed or environment != os.environ:  # the shim reads its options only as it loads
            _start_again({**environment, start.CHANNEL_VARIABLE: descriptor})
    failing = [severity for severity in LEVELS if settings.fails(severity)]
    folder, run = os.environ["CTXSAN_DIR"], os.environ["CTXSAN_RUN"]
    terms = _supervisor.Terms(folder, run, settings.report_flags(), failing)
    config.stash[CHANNEL] = _supervisor.Channel(int(descriptor), terms)


def require_shim() -> None:
    # The channel is still unclaimed if a conftest.py has named the plug-in.
    if not _shim.active() or start.CHANNEL_VARIABLE in os.environ:
        raise pytest.UsageError(
            "--ctxsan: ctxsan must be in the process from its start, and this pytest could not be "
            "started again, as when a program calls pytest.main(). Run that program with "
            "`python -m ctxsan run -- python PROGRAM`, or use `python -m pytest --ctxsan`."
        )


def _is_command_line(config: pytest.Config) -> bool:
    """Whether to run this process's command again is to run this pytest, and nothing more."""
    spec = getattr(sys.modules["__main__"], "__spec__", None)
    is_pytest = spec.name == "pytest.__main__" if spec else start.script_is_pytest()
    parameters = config.invocation_params
    return is_pytest and list(parameters.args) == sys.argv[1:] and not parameters.plugins


def _start_again(environment: dict[str, str]) -> NoReturn:
    if _shim.flush():  # a plug-in has called CUDA, and what it holds now would pass for a leak
        environment["CTXSAN_RUN"] += "-again"
    os.execve(sys.executable, start.own_command(), environment)


def _become_supervisor(settings: Settings) -> NoReturn:
    scratch = tempfile.mkdtemp(prefix=start.SCRATCH_PREFIX)
    own_run = not _shim.active()  # else the run is that of whoever put the shim here
    try:
        outer = start.new_run(scratch) if own_run else os.environ
        child = start.Child(_apply(settings, outer, own_run))
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    _supervisor.supervise(child, scratch)


def _apply(settings: Settings, outer: Mapping[str, str], own_run: bool) -> dict[str, str]:
    """The environment with the options that the shim needs, once all of them have been checked."""
    environment = dict(outer)
    if settings.dir and own_run:
        environment["CTXSAN_DIR"] = os.path.abspath(settings.dir)
    if settings.suppressions:
        environment["CTXSAN_SUPPRESSIONS"] = settings.suppressions
    if settings.checks:
        both = [environment.get("CTXSAN_CHECKS"), settings.checks]
        environment["CTXSAN_CHECKS"] = ",".join(filter(None, both))
    _check(settings, environment["CTXSAN_DIR"])
    return environment


def _check(settings: Settings, folder: str) -> None:
    """`ctxsan run` refuses a bad setting or file, so let it run a program that does nothing."""
    program = [_command.COMMAND, "--version"]
    try:
        os.makedirs(folder, exist_ok=True)
        answer = _command.ask("run", f"--dir={folder}", *settings.report_flags(), "--", *program)
    except OSError as error:
        raise pytest.UsageError(f"ctxsan: cannot make {folder}: {error.strerror}") from None
    except _command.Error as error:
        raise pytest.UsageError(f"ctxsan: {error}") from None
    if answer.status == _command.BAD_INPUT:
        raise pytest.UsageError(answer.complaint)
    if settings.output and not os.access(os.path.dirname(settings.output), os.W_OK):
        raise pytest.UsageError(f"ctxsan: cannot write {settings.output}")
