#!/bin/bash
# Usage: demo.sh BUILD
# Runs the demo's faulty program under ctxsan: on the GPU if there is one, else on the stand-in.
set -euo pipefail
build=${1:?usage: demo.sh BUILD}

if gpu=$("$build/demo/find_gpu"); then
    echo "Running tools/demo/server.c on the GPU ($gpu)."
else
    echo "No GPU here ($gpu): running tools/demo/server.c on the stand-in driver."
    LD_LIBRARY_PATH=$(realpath "$build/sim")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export LD_LIBRARY_PATH
fi
echo

status=0
"$build/bin/ctxsan" run --dir "$build/demo/reports" --verbosity quiet -- "$build/demo/server" ||
    status=$?
if ((status != 1)); then
    echo "demo.sh: ctxsan should have found errors and exited 1, but exited $status" >&2
    exit 1
fi

cat <<END

Both faults are planted. Next:
  $build/bin/ctxsan report --format html -o report.html $build/demo/reports
  $build/bin/ctxsan run -- YOUR_PROGRAM
END
