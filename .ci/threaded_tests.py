"""Prints the names of a build folder's host tests that start threads, or have the library do so."""

import json
import re
import sys
from pathlib import Path

info = Path(sys.argv[1]) / "meson-info"
threaded = {
    target["filename"][0]
    for target in json.loads((info / "intro-targets.json").read_text())
    for group in target["target_sources"]
    for source in map(Path, group.get("sources", []))
    if source.exists()  # a generator's input may be unbuilt
    and re.search("pthread_create|wk_plan_create_many", source.read_text())
}
for test in json.loads((info / "intro-tests.json").read_text()):
    if "wavekit:host" in test["suite"] and test["cmd"][0] in threaded:
        print(test["name"])
