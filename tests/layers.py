"""Includes run one way: in lib/ by the order of its folders, and in device code to device headers only."""

import re
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ORDER = sys.argv[1:]
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)


def backward(folder: str, text: str) -> list[str]:
    """A path with .. counts too, since it would hide its folder."""
    later = {*ORDER[ORDER.index(folder) + 1 :], ".."}
    return [name for name in INCLUDE.findall(text) if name.split("/")[0] in later]


class Layers(unittest.TestCase):
    def test_a_backward_include_is_seen(self) -> None:
        text = (
            '#include "base/arena.h"\n# include <plan/plan.h>\n#include "../api/calls.h"\n#include <math.h>'
        )
        self.assertEqual(backward("jit", text), ["plan/plan.h", "../api/calls.h"])

    def test_every_folder_has_a_place(self) -> None:
        self.assertCountEqual([path.name for path in (ROOT / "lib").iterdir() if path.is_dir()], ORDER)

    def test_a_folder_includes_only_earlier_ones(self) -> None:
        for folder in ORDER:
            for path in (ROOT / "lib" / folder).rglob("*.[ch]"):
                with self.subTest(str(path.relative_to(ROOT))):
                    self.assertEqual(backward(folder, path.read_text()), [])

    def test_device_code_includes_no_vendor_or_standard_header(self) -> None:
        headers = list((ROOT / "include/kernels").rglob("*.hpp"))
        self.assertTrue(headers)
        for path in headers:
            with self.subTest(str(path.relative_to(ROOT))):
                names = INCLUDE.findall(path.read_text())
                self.assertEqual([name for name in names if not name.startswith("kernels/")], [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
