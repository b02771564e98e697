#!/bin/sh
# Usage: scripts/arm_root.sh FOLDER
#
# Unpacks Debian's arm64 libraries into FOLDER, to link with and to run on. Installing them instead
# would add an architecture to this system, and upgrade its own libraries to match.
set -eu

mkdir -p "$1/usr/lib" "$1/apt/lists/partial" "$1/apt/archives/partial"
cd "$1"
ln -sfn usr/lib lib
: >apt/status

apt_get() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$PWD/apt" -o Dir::State::Status="$PWD/apt/status" -o Dir::Cache="$PWD/apt" "$@"
}
# One unreachable source fails the update, though the others may have all that is needed.
apt_get update || true
apt_get install --download-only --no-install-recommends libstdc++6 zlib1g-dev libzstd-dev \
    libutf8proc-dev libjansson-dev libmicrohttpd-dev libsqlite3-dev libcmocka-dev libxxhash-dev

for package in apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink
done
rm -r apt
# An absolute link would lead out of the folder.
find usr/lib -lname '/*' -exec sh -c 'ln -sfnr ".$(readlink "$1")" "$1"' sh {} \;
