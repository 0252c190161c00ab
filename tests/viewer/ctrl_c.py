"""Runs a command on a terminal, types Ctrl-C once it has printed "ready", and copies its output."""

import contextlib
import os
import pty
import signal
import sys

pid, terminal = pty.fork()
if pid == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])

with open(terminal, "rb") as lines, contextlib.suppress(OSError):  # a closed terminal gives EIO
    for line in lines:
        sys.stdout.buffer.write(line)
        if line.strip() == b"ready":
            os.write(terminal, b"\x03")
os.waitpid(pid, 0)
