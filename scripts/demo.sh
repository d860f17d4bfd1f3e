#!/usr/bin/env bash
# Builds the tool, first getting what is missing, and runs examples/segment with it.
set -euo pipefail

# shellcheck source=scripts/configure.sh
source "$(dirname "$0")/configure.sh"
echo "Building the library and the tool"
ninja -C "$build" --quiet cli/wavekit
python3 "$root/examples/segment/segment.py" "$build/cli/wavekit" "$build/demo"
