# shellcheck shell=bash
# For the tests of core dumps: a real dump, and a log whose launches the test chooses.

# dump CASE: a.core, with its kernels' source moved from /tmp/sample to ./kernels.
dump() {
    gzip -dc "$SAMPLES/faults/$1.core.gz" | LC_ALL=C sed 's|/tmp/sample|././kernels|g' >a.core
    mkdir -p kernels
    cp "$SAMPLES/faults/faults.cu" kernels
    touch -d @1700000000 kernels/faults.cu
}

# killed EVENTS [FILTER]: a.jsonl. EVENTS is jq, in which launch(N; KERNEL; THREADS; PARAMETERS)
# and event(N; ROLE) are at line 10 * N of train.py. FILTER changes the finding.
killed() {
    jq -c --arg cwd "$PWD" '
        def event(n; role): {role: role, call: "cuCall", thread: 4109, stack: n, context: 1};
        def launch(n; kernel; threads; parameters): event(n; "suspect") + {call: "cuLaunchKernel",
            kernel: kernel, grid: [1, 1, 1], block: [threads, 1, 1], parameters: parameters};
        def trap(n; step): launch(n; "_Z13wait_for_peerii"; 1; "0\(step)00000003000000");
        if .type == "header" then .cwd = $cwd
        elif .type == "finding" then .events = ['"$1"'] + .events[-1:] | .remarks = []
            | .cause = (.events | length - 1) | .core_dump = "a.core" | '"${2:-.}"'
        else . end' "$SAMPLES/faults/suspects.jsonl" >a.jsonl
}

# story: each event's role and line, with a star on the one that is blamed.
story() {
    # shellcheck disable=SC2016
    query '.findings[0] | .cause as $cause | [.events | to_entries[] |
        "\(if .key == $cause then "*" else "" end)\(.value.role) \(.value.site.line)"] | join(", ")' .
}
