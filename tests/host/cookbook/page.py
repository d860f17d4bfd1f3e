"""Reads the recipes out of docs/cookbook.md."""

import re
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[2] / "docs/cookbook.md"
RECORDED = HERE / "recorded.json"


class Recipe(NamedTuple):
    pytorch: str
    program: str
    views: list[str]


def recipes() -> list[Recipe]:
    """Every row under a heading row that has a Program column, so a malformed one is an error."""
    found = []
    for table in re.findall(r"^\| ONNX \| PyTorch \| Program .*\n.*\n((?:\|.*\n)+)", PAGE.read_text(), re.M):
        for row in table.splitlines():
            pytorch, program, *views = re.findall(r"`([^`]+)`", row)
            found.append(Recipe(pytorch, program, views))
    if len(found) != len(re.findall(r"^\|.*\by = ", PAGE.read_text(), re.M)):
        raise ValueError(f"{PAGE} has a recipe outside the tables headed ONNX, PyTorch and Program")
    return found
