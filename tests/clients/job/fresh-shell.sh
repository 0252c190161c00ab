#!/bin/sh
# Usage: fresh-shell.sh HOST COMMAND...
# Stands in for ssh: it runs the command on this machine, with none of the caller's environment.
shift
exec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"
