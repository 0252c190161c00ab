#!/bin/bash
# Usage: needs.sh list|install GROUP...
# Lists or installs the Debian packages of those groups of needs.txt that this machine lacks.
set -euo pipefail
table=$(dirname "$0")/needs.txt

# shellcheck disable=SC2086 # CC and CPPFLAGS may hold several words
is_present() {
    case $1 in
    cc) ${CC:-cc} --version ;;
    '<'*) echo "#include $1" | ${CC:-cc} ${CPPFLAGS:-} -E -x c - ;;
    /*) compgen -G "$1" ;;
    py:*) python3 -c "import ${1#py:}" ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

list_missing() {
    local group package probe
    while read -r group package probe; do
        if [[ " $* " == *" $group "* ]] && ! is_present "$probe"; then
            echo "$package"
        fi
    done < <(grep -v '^#' "$table")
}

fail() {
    echo "needs.sh: $*" >&2
    exit 1
}

install_packages() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    command -v apt-get >/dev/null ||
        fail "no apt-get here; install your system's equivalents of: $*"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "not root, and no sudo; have these installed: $*"
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing with apt-get: $*"
    # One unreachable source fails the update, though the others may have all that we need.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "$@" >/dev/null ||
        fail "apt-get could not install: $*"
}

[[ $# -ge 2 && $1 =~ ^(list|install)$ ]] || fail "usage: needs.sh list|install GROUP..."
action=$1
shift
for group in "$@"; do
    grep -q "^$group " "$table" || fail "needs.txt has no group '$group'"
done

mapfile -t missing < <(list_missing "$@")
if ((${#missing[@]} == 0)); then
    exit 0
elif [[ $action == list ]]; then
    echo "${missing[*]}"
else
    install_packages "${missing[@]}"
fi
