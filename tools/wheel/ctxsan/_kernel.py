"""Registers a Jupyter kernel: this environment's ipykernel under `ctxsan run`."""

from __future__ import annotations

import argparse
import json
import site
import sys
from pathlib import Path

from ctxsan import _command


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m ctxsan install-kernel",
        description="Adds a Jupyter kernel that runs this Python under ctxsan, for this user.",
    )
    parser.add_argument("--name", default="ctxsan", help="the kernel's name (default: ctxsan)")
    parser.add_argument("--display-name", default="Python (ctxsan)", help="its name in menus")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--prefix", help="install it under this folder instead")
    where.add_argument(
        "--sys-prefix",
        dest="prefix",
        action="store_const",
        const=sys.prefix,
        help="install it in this Python environment instead",
    )
    return parser.parse_args(arguments)


def _put_under_ctxsan(path: Path) -> None:
    spec = json.loads(path.read_text())
    # Findings go under their cells. The report at the end, with the leaks, goes to Jupyter's log.
    run = [_command.COMMAND, "run", "--verbosity=quiet", "--fail-on=never", "--"]
    spec["argv"] = [*run, *spec["argv"], "--IPKernelApp.extra_extensions=ctxsan.notebook"]
    # A signal to the process group would reach the kernel twice.
    spec["interrupt_mode"] = "message"
    folder = str(_command.PACKAGE.parent)
    if folder not in [*site.getsitepackages(), site.getusersitepackages()]:
        spec["env"] = {"PYTHONPATH": folder}
    path.write_text(json.dumps(spec, indent=1))


def install(arguments: list[str]) -> int:
    options = _parse(arguments)
    try:
        from ipykernel import kernelspec
    except ImportError:
        print(f"ctxsan: a kernel needs: {sys.executable} -m pip install ipykernel", file=sys.stderr)
        return _command.BAD_INPUT
    try:
        folder = kernelspec.install(
            user=not options.prefix,
            prefix=options.prefix,
            kernel_name=options.name,
            display_name=options.display_name,
        )
        _put_under_ctxsan(Path(folder, "kernel.json"))
    except (OSError, ValueError) as error:
        print(f"ctxsan: cannot install the kernel: {error}", file=sys.stderr)
        return _command.BAD_INPUT
    print(f'Installed "{options.display_name}" in {folder}. Choose it as a notebook\'s kernel.')
    return 0
