# shellcheck shell=bash
# What every script of the viewer's tests starts with.
unset "${!CTXSAN_@}" NO_COLOR LD_PRELOAD
export PATH="$STAGE/bin:$PATH" LD_LIBRARY_PATH="$SIM" TZ=UTC TERM=xterm
export CTXSAN_CUPTI=off CTXSAN_VERBOSITY=quiet SIM_CUDA_DEVICES=2
export PROGRAMS="$ROOT/tests/viewer/programs" SAMPLES="$ROOT/tests/viewer/samples"
export LOG="$SAMPLES/v1/train.jsonl"

# shellcheck source=tests/viewer/records.sh
. "$ROOT/tests/viewer/records.sh"

# build OUTPUT SOURCE [FLAG...]
build() {
    "$CC" -g -I"$ROOT" -o "$1" "${@:2}" -pthread -L"$SIM" -lcuda
}

# query FILTER [ARGUMENT...]: jq on the JSON report.
query() {
    ctxsan report --format json "${@:2}" | jq -rc "$1"
}

# line_of MARK FILE: the number of the line that carries the comment MARK.
line_of() {
    grep -n "/\* $1 \*/" "$2" | cut -d: -f1
}

# edit FILTER: the sample log with each record put through jq.
edit() {
    jq -c "$1" "$LOG"
}

# on_terminal COMMAND...: runs it with a terminal for its output.
on_terminal() {
    python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@"
}

# ctrl_c COMMAND...: runs it on a terminal, and types Ctrl-C once it has printed "ready".
ctrl_c() {
    python3 "$ROOT/tests/viewer/ctrl_c.py" "$@"
}

# await COMMAND...: repeats it until it succeeds.
await() {
    until "$@" >/dev/null 2>&1; do sleep 0.05; done
}
