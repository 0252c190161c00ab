# shellcheck shell=bash
# Writes a log record by record, for stories that are long or awkward to stage with a program.
# FIELDS is more of a JSON object, such as '"rank":1'; it wins over what the function writes.

# log_record FIELDS [FIELDS]
log_record() {
    jq -cn "{$1} + {${2:-}}"
}

# log_header [FIELDS]
log_header() {
    log_record 'type:"header", format:"ctxsan-log", version:2, run:"test", host:"node", pid:100,
        command:["python","my train.py"], cwd:env.PWD, start_sec:4000000000, faults:"suspects"' "${1:-}"
}

# log_stack ID FUNCTION:FILE:LINE...: Python frames, the innermost first.
log_stack() {
    jq -cn --argjson id "$1" '{type:"stack", id:$id, frames:[$ARGS.positional[] | split(":") |
        {function:.[0], file:.[1], line:(.[2] | tonumber)}]}' --args "${@:2}"
}

# log_event ROLE CALL STACK [FIELDS]
log_event() {
    echo "{role:\"$1\", call:\"$2\", stack:$3, thread:100, thread_name:\"main\", time:5, ${4:-}}"
}

# log_finding ID CHECK SEVERITY EVENTS [FIELDS]
log_finding() {
    log_record "type:\"finding\", id:$1, check:\"$2\", severity:\"$3\", message:\"it went wrong\",
        help:\"mend it\", events:[$4], cause:0" "${5:-}"
}

# log_failed CALL STACK RESULT [FIELDS]
log_failed() {
    log_record "type:\"failed\", call:\"$1\", stack:$2, result:$3, thread:100, time:5" "${4:-}"
}

# log_ended FIELDS
log_ended() {
    log_record 'type:"ended"' "$1"
}

# log_killed SUSPECTS [FIELDS]: a context killed by one of that many kernels, launched from lines 1 to
# 4 of train.py in turn. FIELDS are the header's.
log_killed() {
    log_header "${2:-}"
    local line events=
    for line in 1 2 3 4 5; do
        log_stack "$line" forward:/site-packages/torch/nn/linear.py:9 "step:train.py:$line"
    done
    for ((line = 0; line < $1; line++)); do
        events+=$(log_event "$([ "$1" = 1 ] && echo cause || echo suspect)" cuLaunchKernel \
            $((line % 4 + 1)) "kernel:\"_ZN2at6kernelILi${line}EEEvPf\", grid:[8,1,1],
            block:[16,16,1], stream:7, count:2"),
    done
    log_finding 1 context-killed error "$events $(log_event noticed cuCtxSynchronize 5)" result:700
    log_failed cuCtxSynchronize 5 700 finding:1
    log_ended status:1
}
