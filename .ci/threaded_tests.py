"""Prints the names of a build folder's host tests whose own sources start threads."""

import json
import sys
from pathlib import Path

info = Path(sys.argv[1]) / "meson-info"
threaded = {
    target["filename"][0]
    for target in json.loads((info / "intro-targets.json").read_text())
    for group in target["target_sources"]
    if any("pthread_create" in Path(source).read_text() for source in group.get("sources", []))
}
for test in json.loads((info / "intro-tests.json").read_text()):
    if "wavekit:host" in test["suite"] and test["cmd"][0] in threaded:
        print(test["name"])
