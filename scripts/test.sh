#!/usr/bin/env bash
# Builds everything and runs the tests, first getting what is missing. Arguments go to `meson test`.
set -euo pipefail

# shellcheck source=scripts/configure.sh
source "$(dirname "$0")/configure.sh"
ninja -C "$build"
meson test -C "$build" --no-rebuild --print-errorlogs "$@"
