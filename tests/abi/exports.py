"""The libraries export what the headers declare and no foreign name, and the headers suit any caller."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

SHARED, STATIC = sys.argv[1:3]
INCLUDE = Path(__file__).resolve().parents[2] / "include"
HEADERS = sorted(INCLUDE.glob("*.h"))


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def defined(*arguments: str) -> set[str]:
    """Less the names that are reserved to the compiler, which sanitizers add."""
    lines = output("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return {words[2] for words in map(str.split, lines) if len(words) == 3 and not words[2].startswith("__")}


class Exports(unittest.TestCase):
    def test_the_shared_library_exports_exactly_the_interface(self) -> None:
        text = "".join(header.read_text() for header in HEADERS)
        declared = set(re.findall(r"^WK_API [^(;]*\b(wk_\w+)\(", text, re.MULTILINE))
        self.assertIn("wk_plan_run", declared)
        self.assertEqual(defined("--dynamic", SHARED), declared)

    def test_the_static_library_keeps_to_its_prefix(self) -> None:
        names = defined(STATIC)
        self.assertIn("wk_plan_run", names)
        self.assertEqual({name for name in names if not name.startswith("wk_")}, set())

    def test_the_soname_stays_and_no_vendor_library_is_linked(self) -> None:
        section = output("readelf", "--dynamic", SHARED)
        self.assertIn("[libwavekit.so.0]", section)
        self.assertNotRegex(section, r"\[lib(amd|hip|hsa|roc|cu|nv)")

    def test_the_headers_are_c99_and_cpp11(self) -> None:
        strict = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only", f"-I{INCLUDE}"]
        output("cc", "-x", "c", "-std=c99", *strict, *HEADERS)
        output("c++", "-x", "c++", "-std=c++11", *strict, *HEADERS)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
