"""Reads the recipes out of docs/cookbook.md."""

import re
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[2] / "docs/cookbook.md"
RECORDED = HERE / "recorded.json"

# Each recipe runs with these tensors' values times a factor, plus a constant. Both are exact in f32.
VARIED = ("a", "b", "s", "x")
VARIATIONS = {"ordinary": (1.0, 0.0), "zeros": (0.0, 0.0), "constant": (0.0, 1e8), "large": (2.0**33, 0.0)}


class Recipe(NamedTuple):
    pytorch: str
    program: str


def recipes() -> list[Recipe]:
    """Every row under a heading row that has a Program column, so a malformed one is an error."""
    found = []
    for table in re.findall(r"^\| ONNX \| PyTorch \| Program .*\n.*\n((?:\|.*\n)+)", PAGE.read_text(), re.M):
        found += [Recipe(*re.findall(r"`([^`]+)`", row)) for row in table.splitlines()]
    if len(found) != len(re.findall(r"^\|.*\by = ", PAGE.read_text(), re.M)):
        raise ValueError(f"{PAGE} has a recipe outside the tables headed ONNX, PyTorch and Program")
    return found


def listings() -> dict[str, str]:
    """The longer programs, each under the name in its first line."""
    return dict(re.findall(r"```python\n# (\w+)\n(.*?)```", PAGE.read_text(), re.S))
