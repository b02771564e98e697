#!/bin/sh
# Usage: scripts/setup.sh [--no-install] GROUP...
#
# Makes sure that this machine has what each GROUP needs: build, package, python, test, lint, fuzz,
# coverage, cross, release or bench. It looks for the programs and libraries themselves, so any
# system that has them passes. What is missing it installs with apt or, where it cannot, names by its
# Debian package.
set -eu

program() { command -v "$1" >/dev/null || echo "$2"; }
library() { pkg-config --exists "$1" 2>/dev/null || echo "$2"; }
readable() { test -r "$1" || echo "$2"; }

# Newer releases have dropped LLVM 14; there the Makefile takes that version from PyPI.
program_if_offered() {
    command -v "$1" >/dev/null && return
    case $(apt-cache show "$1" 2>/dev/null) in *"Package: $1"*) echo "$1" ;; esac
}

has_headers='import sysconfig; open(sysconfig.get_path("include") + "/Python.h")'

missing_from() {
    case $1 in
    build)
        program "${CC:-cc}" gcc
        program "${CXX:-c++}" g++
        program cmake cmake
        program pkg-config pkg-config
        library zlib zlib1g-dev
        library libzstd libzstd-dev
        library libutf8proc libutf8proc-dev
        library jansson libjansson-dev
        library libmicrohttpd libmicrohttpd-dev
        library sqlite3 libsqlite3-dev
        readable "${DYGRAPHS:-/usr/share/javascript/dygraphs}/dygraph.min.js" libjs-dygraphs
        ;;
    package)
        program dpkg-shlibdeps dpkg-dev
        program file file
        ;;
    python)
        python3 -c 'import ensurepip, venv' 2>/dev/null || echo python3-venv
        python3 -c "$has_headers" 2>/dev/null || echo python3-dev
        ;;
    test)
        library cmocka libcmocka-dev
        library libxxhash libxxhash-dev
        program groff groff-base
        program git git
        program curl curl
        program node nodejs
        program chromium chromium
        program chromedriver chromium-driver
        readable /usr/share/zoneinfo/UTC tzdata
        # Selenium reaches its driver by the name localhost, which a bare system does not know.
        readable /etc/hosts netbase
        ;;
    coverage)
        missing_from fuzz
        program llvm-cov llvm
        ;;
    fuzz)
        program clang clang
        test -d "$(clang --print-runtime-dir 2>/dev/null)" || echo libclang-rt-dev
        ;;
    cross)
        program aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
        program qemu-aarch64 qemu-user
        ;;
    release)
        program lintian lintian
        ;;
    bench)
        program wrk wrk
        ;;
    lint)
        program_if_offered clang-format-14
        program_if_offered clang-tidy-14
        program shellcheck shellcheck
        ;;
    *)
        echo "setup.sh: no group is named '$1'" >&2
        exit 2
        ;;
    esac
}

find_missing() {
    missing=
    for group in "$@"; do
        packages=$(missing_from "$group")
        for package in $packages; do
            missing="${missing:+$missing }$package"
        done
    done
}

give_up() {
    printf 'Missing packages, by their Debian names: %s\n%s\n' "$missing" "$1" >&2
    exit 1
}

# On a machine that has just booted, an automatic upgrade often holds the lock.
apt_get() {
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 "$@" 2>&1 </dev/null
}

install=true
if [ "${1:-}" = --no-install ]; then
    install=false
    shift
fi

find_missing "$@"
[ -n "$missing" ] || exit 0
command -v apt-get >/dev/null || give_up "Install this system's equivalents, then try again."
$install || give_up "Install them, or let 'make demo' do it."

sudo=
if [ "$(id -u)" != 0 ]; then
    sudo=sudo
    echo "Using sudo to install: $missing"
    sudo true 2>/dev/null || give_up "Without sudo, ask root to run: apt-get install $missing"
fi

# One unreachable source fails the update, though the others may have all that is needed.
update_log=$(apt_get update) || true
find_missing "$@" # only now does apt know what it offers
echo "Installing $missing"
# shellcheck disable=SC2086 # one word for each package
if ! install_log=$(apt_get install --yes --no-install-recommends --no-remove $missing); then
    printf '%s\n' "$update_log" "$install_log" >&2
    give_up "apt-get could not install them; its output is above."
fi

find_missing "$@"
[ -z "$missing" ] || give_up "They are installed but not found: check PATH, CC, CXX and pkg-config."
