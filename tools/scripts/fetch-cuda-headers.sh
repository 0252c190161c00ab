#!/bin/bash
# Usage: fetch-cuda-headers.sh 12|13 FOLDER
# Unpacks CUDA's and CUPTI's headers from NVIDIA's wheels into FOLDER/include, and the runtime,
# which some tests link, into FOLDER/lib.
set -euo pipefail

case ${1:-}:$# in
12:2) wheels=(nvidia-cuda-runtime-cu12==12.8.90 nvidia-cuda-cupti-cu12==12.8.90
    nvidia-cuda-nvcc-cu12==12.8.93) ;;
13:2) wheels=(nvidia-cuda-runtime==13.0.96 nvidia-cuda-cupti==13.0.85 nvidia-cuda-crt==13.0.88) ;;
*)
    echo "usage: fetch-cuda-headers.sh 12|13 FOLDER" >&2
    exit 2
    ;;
esac
folder=$2

echo "Installing into $folder with pip: ${wheels[*]}"
mkdir -p "$folder"
staging=$(mktemp -d "$folder/staging.XXXXXX")
trap 'rm -rf "$staging"' EXIT
PIP_ROOT_USER_ACTION=ignore "${PYTHON:-python3}" -m pip install --quiet --no-deps --no-compile \
    --only-binary :all: --target "$staging/wheels" "${wheels[@]}"

mkdir -p "$staging/include" "$folder/lib"
for include in "$staging"/wheels/nvidia/*/include; do
    cp -R "$include/." "$staging/include"
done
cp "$staging"/wheels/nvidia/*/lib/libcudart* "$folder/lib"
ln -sf "libcudart.so.$1" "$folder/lib/libcudart.so"
# Last and in one step, so that an interrupted fetch never looks finished.
rm -rf "${folder:?}/include"
mv "$staging/include" "$folder/include"
