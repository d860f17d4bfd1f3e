#!/usr/bin/env bash
# Runs a program on Debian 12 with hipRTC 7, which it first gets if it is missing.
#
#   scripts/with_rocm7.sh PROGRAM [ARGUMENT...]      PROGRAM is the path of an executable, and no script
#
# Only Debian's unreleased suites have hipRTC 7. It needs their C library, so it is unpacked under .deps/ and
# the program runs on their loader. Nothing is installed.
set -euo pipefail

tree=$(cd "$(dirname "$0")/.." && pwd)/.deps/rocm7
libraries=$tree/usr/lib/x86_64-linux-gnu

unpack() {
    local mirror suite archive state=$tree/apt
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state"
        -o Debug::NoLocking=true -o Acquire::Languages=none)
    # shellcheck disable=SC2016 # apt fills in the field
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
    [[ $mirror ]] || {
        echo "$0: apt has no source for Debian 12" >&2
        exit 1
    }
    mkdir -p "$state"/{lists,archives}/partial
    : >"$state/status"
    for suite in unstable experimental; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done >"$state/sources.list"
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends -t experimental libhiprtc7 libamd-comgr3
    for archive in "$state"/archives/*.deb; do
        dpkg-deb -x "$archive" "$tree"
    done
    rm -r "$state"
    touch "$tree/unpacked"
}

[[ -e $tree/unpacked ]] || unpack >&2
WAVEKIT_HIPRTC_LIBRARY=$libraries/libhiprtc.so.7 exec "$libraries/ld-linux-x86-64.so.2" \
    --library-path "$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:/usr/lib/x86_64-linux-gnu" "$@"
