"""`python -m ctxsan` and the `ctxsan` script: the command itself, and `install-kernel`."""

from __future__ import annotations

import os
import sys
from typing import NoReturn

from ctxsan import _command


def main() -> NoReturn:
    if sys.argv[1:2] == ["install-kernel"]:
        from ctxsan._kernel import install

        sys.exit(install(sys.argv[2:]))
    _command.restore_signals()
    try:
        os.execve(_command.COMMAND, ["ctxsan", *sys.argv[1:]], _command.first_environment())
    except OSError as error:
        print(f"ctxsan: cannot run {_command.COMMAND}: {error.strerror}", file=sys.stderr)
        sys.exit(_command.BAD_INPUT)


if __name__ == "__main__":
    main()
