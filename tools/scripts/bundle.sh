#!/bin/bash
# Usage: bundle.sh TREE [CONDA_PREFIX]
# Makes an installed tree self-contained: adds the command's libraries and their licences, and
# records the oldest glibc that all of it runs on. CONDA_PREFIX's libraries go before the system's.
set -euo pipefail
tree=${1:?usage: bundle.sh TREE [CONDA_PREFIX]}
conda=${2:-}
documents=$tree/share/doc/ctxsan
notice=$documents/THIRD-PARTY

# Compiled in, so ldd does not show them.
static_parts=(/usr/include/uthash.h /usr/include/libiberty/demangle.h)
glibc_parts='^lib(c|m|dl|rt|pthread)\.so'

# These two print the name of the folder that they make.
copy_conda_licence() {
    local record unpacked
    record=$(grep -l "\"lib/$(basename "$1")\"" "$conda"/conda-meta/*.json) || return
    unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)",$/\1/p' "$record")
    cp -RT "$unpacked/info/licenses" "$documents/licenses/$(basename "$record" .json)" || return
    basename "$record" .json
}

copy_debian_licence() {
    local real owner folder
    real=$(realpath "$1")
    # The package database may know a library under /lib or under /usr/lib.
    owner=$(dpkg-query -S "$real" || dpkg-query -S "${real#/usr}") || return
    owner=${owner%%:*}
    folder=$documents/licenses/$owner-$(dpkg-query -W -f '${Version}\n' "$owner" | sed 's/.*://;q')
    install -D -m 644 "/usr/share/doc/$owner/copyright" "$folder/copyright" || return
    # Debian's notices refer to the long licences without quoting them.
    { grep -oE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$folder/copyright" || true; } |
        sort -u | xargs -r cp -t "$folder" || return
    basename "$folder"
}

lacks_licence() {
    echo "bundle.sh: found no licence for $1; add it before passing this on" >&2
}

copy_licence() {
    local copy=copy_debian_licence folder
    if [[ -n $conda && $1 == "$conda"/* ]]; then
        copy=copy_conda_licence
    fi
    if folder=$($copy "$1" 2>/dev/null); then
        printf '  %-16s licenses/%s\n' "$(basename "$1")" "$folder" >>"$notice"
    else
        lacks_licence "$1"
    fi
}

mkdir -p "$tree/lib/ctxsan" "$documents/licenses"
install -m 644 "$(dirname "$0")/third-party.txt" "$notice"
# These licences must travel whole, and some packages only name them.
cp /usr/share/common-licenses/{LGPL-2.1,LGPL-3,GPL-3} "$documents/licenses" 2>/dev/null ||
    lacks_licence "elfutils and libiberty (LGPL-2.1, LGPL-3, GPL-3)"
strip --strip-debug "$tree/bin/ctxsan" "$tree/lib/libctxsan.so"

libraries=$(LD_LIBRARY_PATH=${conda:+$conda/lib} ldd "$tree/bin/ctxsan")
while read -r name arrow path; do
    [[ $arrow == '=>' && ! $name =~ $glibc_parts ]] || continue
    path=${path% (0x*}
    if [[ ! -f $path ]]; then
        echo "bundle.sh: cannot find $name, which the command needs" >&2
        exit 1
    fi
    install -m 644 "$path" "$tree/lib/ctxsan/$name"
    copy_licence "$path"
done <<<"$libraries"
for part in "${static_parts[@]}"; do
    copy_licence "$part"
done

objdump -p "$tree/bin/ctxsan" "$tree/lib/libctxsan.so" "$tree"/lib/ctxsan/* |
    sed -n 's/GLIBC_ABI_DT_RELR/GLIBC_2.36/; s/.* GLIBC_\([0-9]*\.[0-9]*\).*/\1/p' |
    sort -V | tail -n 1 >"$documents/oldest-glibc"
echo "$(basename "$tree") runs on glibc $(cat "$documents/oldest-glibc") and later."
