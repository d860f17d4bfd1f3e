#!/usr/bin/env bash
# Adopts the last commit as a stranger would: from its tarball, through pkg-config and CMake, and as a Meson
# subproject from a git URL. Nothing that is run can reach a checkout or a build folder of wavekit's own.
set -Eeuo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR

root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export WAVEKIT_DEVICE=cpu WAVEKIT_CACHE_DIR=$scratch/cache

# Shows a command's output only if it fails.
quietly() {
    "$@" >log 2>&1 || {
        cat log
        echo "failed: $*"
        return 1
    }
}

# Both programs in the folder are examples/one_call.c.
run_users() {
    [[ $("$1/shared_user") == '11 7' && $("$1/static_user") == '11 7' ]]
    [[ $(readelf --dynamic "$1/shared_user") == *libwavekit.so* ]]
    [[ $(readelf --dynamic "$1/static_user") != *libwavekit* ]]
}

git init --quiet --bare --initial-branch=main wavekit.git
git -C wavekit.git fetch --quiet --update-shallow "$root" HEAD:main
git clone --quiet wavekit.git checkout
quietly meson setup dist checkout -Dtests=false
quietly meson dist -C dist --no-tests --formats gztar
mkdir source
tar -xf dist/meson-dist/wavekit-*.tar.gz -C source --strip-components=1
rm -rf checkout dist

quietly meson setup build source -Dtests=false --buildtype=plain --prefix="$scratch/prefix" --libdir=lib
quietly meson install -C build
cp -r source/examples source/tests/install/{cmake,meson} .
cp examples/one_call.c meson
cp examples/one_call.c examples/own_kernel/normalize.hpp cmake
rm -rf source build

quietly python3 examples/segment/segment.py prefix/bin/wavekit images
echo "ok: the tool, installed from the tarball: $(tail -n 1 log)"

mkdir plain
flags() { PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig:${PKG_CONFIG_PATH:-} pkg-config "$@" wavekit; }
read -ra shared < <(flags --cflags --libs)
read -ra static < <(flags --cflags --libs --static | sed 's/-lwavekit/-l:libwavekit.a/')
cc examples/one_call.c -o plain/shared_user "${shared[@]}" -Wl,-rpath,"$scratch/prefix/lib"
cc examples/one_call.c -o plain/static_user "${static[@]}"
c++ -std=c++17 -w -fsyntax-only -DWK_EMULATED -DWK_WAVE_SIZE=64 "${shared[@]}" cmake/normalize.hpp
run_users plain
echo "ok: pkg-config, shared and static"

mv prefix moved
quietly cmake -S cmake -B cmake/build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved"
quietly cmake --build cmake/build
run_users cmake/build
echo "ok: CMake, from a prefix that has been moved"
rm -rf moved

mkdir meson/subprojects
cat >meson/subprojects/wavekit.wrap <<EOF
[wrap-git]
url = file://$scratch/wavekit.git
revision = main

[provide]
dependency_names = wavekit
EOF
quietly meson setup meson/build meson --buildtype=plain --force-fallback-for=wavekit
quietly meson compile -C meson/build
rm -rf wavekit.git meson/subprojects
run_users meson/build
echo "ok: a Meson subproject from a git URL"
