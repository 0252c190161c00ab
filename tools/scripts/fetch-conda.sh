#!/bin/bash
# Usage: fetch-conda.sh FOLDER SPEC...
# Installs conda-forge packages into FOLDER with micromamba, unless that has been done.
set -euo pipefail

if (($# < 2)); then
    echo "usage: fetch-conda.sh FOLDER SPEC..." >&2
    exit 2
fi
folder=$(realpath -m "$1")
shift
[[ $(cat "$folder/.specs" 2>/dev/null) == "$*" ]] && exit 0

if ! command -v micromamba >/dev/null; then
    echo "fetch-conda.sh: micromamba is needed to get $* from conda-forge" >&2
    exit 1
fi
echo "Installing into $folder with micromamba: $*"
micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
echo "$*" >"$folder/.specs"
