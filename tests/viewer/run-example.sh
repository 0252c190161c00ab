#!/bin/bash
# Usage: run-example.sh CHECK N. Builds the Nth example of CHECK's text here, and runs it.
set -eu
# shellcheck source=/dev/null
. "$ROOT/tests/viewer/prelude.sh"

code_block() {
    awk -v wanted="$2" '/^```/ { fences++; next } fences == 2 * wanted - 1' "$ROOT/tools/ctxsan/commands/explain/$1.md"
}

code_block introduction 1 >common.h
code_block "$1" "$2" >example.c
flags=(-Wall -Werror -Wno-unused-function -include "$PROGRAMS/compat.h" -include common.h)
libraries=()
if grep -q 'In a shared library' example.c; then
    sed '/In the program/,$d' example.c >library.c
    sed -i '1,/In the program/d' example.c
    build libexample.so library.c "${flags[@]}" -shared -fPIC
    libraries=("$PWD/libexample.so")
fi
build example example.c "${flags[@]}" "${libraries[@]}"
read -ra variables <<<"$(sed -n 's|^/\* Run with \(.*\) \*/$|\1|p' example.c)"
env "${variables[@]}" ctxsan run ./example >/dev/null 2>&1 || true
